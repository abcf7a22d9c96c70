import { type Dirent, readdirSync, readFileSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { findRepository } from '../base/git.ts';

/** Left out even where no ignore file says so. */
const DEPENDENCIES = new Set(['node_modules', '.venv', '__pycache__']);
/** Folders that a build or an install makes again. */
export const REGENERATED =
  /(^|\/)(node_modules|\.?venv|__pycache__|dist|build|out|target|coverage|htmlcov|bin|obj|[^/]*\.egg-info|\.(next|nuxt|turbo|svelte-kit|tox|nox|gradle|\w*-?cache))(\/|$)/;

export interface Folder {
  /** From the root, with a slash at the end unless it is the root. */
  path: string;
  entries: Dirent[];
  ignores(entry: Dirent): boolean;
}

/** Each has the path of its own folder, from the repository's top. */
type IgnoreFiles = [base: string, rules: Ignore][];

/** By their text. Each also remembers its answers, which makes a later walk cheap. */
const compiled = new Map<string, Ignore>();

function withRules(known: IgnoreFiles, base: string, file: string): IgnoreFiles {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return known;
    const text = readFileSync(file, 'utf8');
    const rules = compiled.get(text) ?? ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
    compiled.set(text, rules);
    return [[base, rules], ...known];
  } catch {
    return known;
  }
}

function rulesAbove(root: string): { prefix: string; known: IgnoreFiles } {
  const repository = findRepository(root);
  if (!repository) return { prefix: '', known: [] };
  let prefix = '';
  let known = withRules([], '', `${repository.commonDir}/info/exclude`);
  for (const name of relative(repository.top, root).split('/').filter(Boolean)) {
    known = withRules(known, prefix, `${repository.top}/${prefix}.gitignore`);
    prefix += `${name}/`;
  }
  // To a repository that ignores the whole workspace, as one for dotfiles does, the workspace does not belong.
  return prefix && isIgnored(known, prefix) ? { prefix: '', known: [] } : { prefix, known };
}

function isIgnored(known: IgnoreFiles, path: string): boolean {
  for (const [base, rules] of known) {
    const { ignored, unignored } = rules.test(path.slice(base.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Gives each folder, nearest first. `enter` decides on each subfolder but `.git`. Links are not followed. */
export function* walk(root: string, enter: (path: string, ignored: boolean) => boolean): Generator<Folder> {
  const above = rulesAbove(root);
  const queue = [{ path: '', known: above.known }];
  for (let { path, known } of queue) {
    let entries: Dirent[];
    try {
      entries = readdirSync(`${root}/${path}`, { withFileTypes: true });
    } catch {
      continue;
    }
    const base = above.prefix + path;
    if (entries.some(({ name }) => name === '.gitignore')) known = withRules(known, base, `${root}/${path}.gitignore`);
    const ignores = (entry: Dirent) =>
      DEPENDENCIES.has(entry.name) || isIgnored(known, base + entry.name + (entry.isDirectory() ? '/' : ''));
    for (const entry of entries) {
      if (entry.isDirectory() && entry.name !== '.git' && enter(path + entry.name, ignores(entry)))
        queue.push({ path: `${path}${entry.name}/`, known });
    }
    yield { path, entries, ignores };
  }
}

/** Gives a test for whether git would ignore a path, which need not exist. A folder's ends in a slash. */
export function ignoreTest(root: string): (path: string) => boolean {
  const above = rulesAbove(root);
  const byFolder = new Map<string, IgnoreFiles>();
  const rulesIn = (folder: string): IgnoreFiles => {
    let known = byFolder.get(folder);
    if (!known) {
      const outer = folder ? rulesIn(folderOf(folder)) : above.known;
      known = withRules(outer, above.prefix + folder, `${root}/${folder}.gitignore`);
      byFolder.set(folder, known);
    }
    return known;
  };
  return (path) =>
    isIgnored(rulesIn(folderOf(path)), above.prefix + path) || path.split('/').some((name) => DEPENDENCIES.has(name));
}

/** With a slash at its end, or empty for the root. */
const folderOf = (path: string) => path.slice(0, path.lastIndexOf('/', path.length - 2) + 1);

/** The same for one path. */
export const ignoresFile = (root: string, path: string): boolean => ignoreTest(root)(path);
