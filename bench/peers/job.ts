// One job of 30 shell steps on the package qs, with its own tests. Three changes break some tests and are taken back,
// and a fourth stays. Every agent is sent the same commands.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, rmSync } from 'node:fs';
import type { Json, Project } from '@tarn/testkit';
import { FOLDER } from './isolation.ts';

const INSTALLED = `${FOLDER}/job/node_modules`;
const PACKAGES = `qs@6.14.0 tape@5.9.0 es-value-fixtures@1 for-each@0.3 has-bigints@1 has-override-mistake@1
  has-property-descriptors@1 has-proto@1 has-symbols@1 iconv-lite@0.5 mock-property@1 object-inspect@1 safer-buffer@2`;

const ALL_TESTS = "node_modules/.bin/tape 'test/**/*.js'";

export const JOB = [
  'ls',
  'cat package.json',
  'git log --oneline | head -5',
  ALL_TESTS,
  "grep -rn 'arrayLimit' lib",
  "sed -n '1,50p' lib/parse.js",
  "sed -n '135,190p' lib/parse.js",
  "sed -i 's/index <= options.arrayLimit/index < options.arrayLimit/' lib/parse.js",
  'node_modules/.bin/tape test/parse.js',
  "grep -n 'arrayLimit' test/parse.js",
  'git checkout lib/parse.js',
  ALL_TESTS,
  "grep -n 'var decode = ' -A 16 lib/utils.js",
  "sed -i 's/return decodeURIComponent(strWithoutPlus)/return decodeURIComponent(str)/' lib/utils.js",
  `node -e "console.log(require('./lib').parse('a=b+c'))"`,
  ALL_TESTS,
  'git diff',
  'git checkout lib/utils.js',
  "sed -n '130,190p' lib/utils.js",
  "sed -i '/c === 0x2E/d' lib/utils.js",
  'node_modules/.bin/tape test/stringify.js',
  "grep -n 'allowDots' lib/stringify.js",
  'git checkout lib/utils.js',
  "sed -i 's/parameterLimit: 1000/parameterLimit: 2000/' lib/parse.js",
  'node_modules/.bin/tape test/parse.js',
  "grep -n '1000' README.md",
  "sed -i 's/up to 1000 parameters/up to 2000 parameters/' README.md",
  ALL_TESTS,
  'git diff',
  'git status --short',
];

/** It needs the network, so it comes before the isolation. */
export function installJob(): void {
  if (existsSync(INSTALLED)) return;
  execFileSync('npm', ['install', '--silent', '--prefix', `${FOLDER}/job`, ...PACKAGES.split(/\s+/)]);
}

export function placeJob(project: Project): void {
  cpSync(`${INSTALLED}/qs`, project.cwd, { recursive: true });
  cpSync(INSTALLED, project.path('node_modules'), { recursive: true, verbatimSymlinks: true });
  rmSync(project.path('node_modules/qs'), { recursive: true });
  project.write({ '.gitignore': 'node_modules\n' });
  project.sh('git add -A; git commit -qm qs');
}

/** For each test that fails in this TAP: its name, its assertion's message, and the values that differ. */
function failuresIn(tap: string): string[][] {
  const failures: string[][] = [];
  let name = '';
  for (const line of tap.split('\n')) {
    if (line.startsWith('# ')) name = line;
    else if (line.startsWith('not ok')) failures.push([name, line]);
    else if (/^ {4}(expected|actual):|^ {6}(?!Error)\S/.test(line)) failures.at(-1)?.push(line);
  }
  return failures;
}

/** Runs the job with no agent, for its time and the failures of each step. It leaves the project as it found it. */
export function runBare(project: Project): { failures: string[][][]; commandsMs: number } {
  const { cwd, env } = project;
  const started = performance.now();
  const outputs = JOB.map((command) => spawnSync('bash', ['-c', command], { cwd, env, encoding: 'utf8' }).stdout);
  const commandsMs = performance.now() - started;
  project.sh('git checkout -q .');
  return { failures: outputs.map(failuresIn), commandsMs };
}

/** Some tests print the time, which differs between runs. */
const TIME = /\d{4}-\d\d-\d\dT[\w%:.]+?Z/g;

/** Agents quote a command's output in different ways, which leave its letters and digits alone. */
const letters = (text: string) => text.replace(TIME, '').replace(/[^a-z\d]/gi, '');

/** How many of a step's failures the request that follows it does not hold in full. */
export function countUntold(failures: string[][], request: Json): number {
  const messages = request.messages ?? request.input ?? request.contents;
  const told = letters(JSON.stringify(messages.slice(-3)));
  return failures.filter((lines) => !lines.every((line) => told.includes(letters(line)))).length;
}
