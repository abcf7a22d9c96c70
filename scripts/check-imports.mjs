// Fails if a folder of the core imports from a later layer, or if any files import each other in a circle.
// Imports of types and dynamic imports count too.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const CORE = 'packages/core/src';
/** A folder may import only from itself and from those before it. The files at the top of the core come last. */
const LAYERS = [
  'protocol',
  'base',
  'platform',
  'config',
  'journal',
  'providers',
  'workspace',
  'exec',
  'policy',
  'tools',
  'loop',
  'session',
  'host',
];
const RELATIVE_IMPORT = /(?:from|import)\s*\(?\s*'(\.[^']*\.tsx?)'/g;

function sourceFiles() {
  const workspaces = ['packages', 'apps'].flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)));
  const folders = workspaces.map((workspace) => join(workspace, 'src')).filter(existsSync);
  const paths = folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
  return paths.filter((path) => /\.tsx?$/.test(path) && !/\.test\.tsx?$/.test(path));
}

function importsOf(file) {
  const matches = readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT);
  return [...new Set(Array.from(matches, ([, path]) => join(dirname(file), path)))];
}

/** The place of a core file's folder among the layers, or -1 if it is not listed. */
function layerOf(file) {
  const [folder, ...rest] = relative(CORE, file).split('/');
  return rest.length ? LAYERS.indexOf(folder) : LAYERS.length;
}

function layerProblems(graph) {
  const problems = [];
  for (const [file, imports] of graph) {
    if (!file.startsWith(CORE)) continue;
    if (layerOf(file) < 0) {
      problems.push(`${file} is in a folder that is no layer.`);
      continue;
    }
    for (const imported of imports) {
      if (layerOf(imported) > layerOf(file)) problems.push(`${file} imports ${imported}, which is in a later layer.`);
    }
  }
  return problems;
}

function circleProblems(graph) {
  const problems = [];
  const finished = new Set();
  function visit(file, trail) {
    if (trail.includes(file)) {
      problems.push(`These files import each other: ${trail.slice(trail.indexOf(file)).join(', ')}.`);
      return;
    }
    if (finished.has(file)) return;
    for (const imported of graph.get(file) ?? []) visit(imported, [...trail, file]);
    finished.add(file);
  }
  for (const file of graph.keys()) visit(file, []);
  return problems;
}

const graph = new Map(sourceFiles().map((file) => [file, importsOf(file)]));
const problems = [...layerProblems(graph), ...circleProblems(graph)];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length ? 1 : 0;
