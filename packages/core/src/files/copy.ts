// A working copy of a project, for an attempt or a replay.
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { findRepository, type Repository } from './git.ts';
import { Scratch } from './scratch.ts';
import { REGENERATED, walk } from './walk.ts';

/** The folders of an installation that lead to its packages. They are made anew, and each package is linked. */
const SCAFFOLD =
  /(^|\/)(node_modules(\/(@[^/]+|\.bin))?|\.?venv(\/(bin|lib(64)?(\/python[^/]+(\/site-packages)?)?))?)$/;
/** Files of an installation that can spell out the project's path, as an editable Python package's do. */
const POINTERS = /\/bin\/[^/]+$|\.(pth|egg-link)$|\/__editable__[^/]*$|\/pyvenv\.cfg$/;
const CACHES = /\/(\.cache|\.vite[^/]*|\.tmp|__pycache__)$/;
const IGNORED_LIMIT = { bytes: 100 * 2 ** 20, entries: 10_000 };

export interface Copy {
  /** What stands for the workspace. */
  root: string;
  /** Its repository's folder, if it has one. */
  gitDir?: string;
  /** Turns the original's paths in a text into the copy's. */
  translate(text: string): string;
  remove(): Promise<void>;
}

/** Replaces a folder's path, but not the start of a longer name. */
export const movePaths = (text: string, from: string, to: string): string =>
  text.replace(new RegExp(`(?<![\\w.-])${from.replace(/\W/g, '\\$&')}(?![\\w.-])`, 'g'), () => to);

function isSmall(folder: string): boolean {
  let [bytes, entries] = [0, 0];
  for (const { path, entries: found } of walk(folder, () => true)) {
    entries += found.length;
    if (entries > IGNORED_LIMIT.entries) return false;
    for (const { name } of found) bytes += fs.lstatSync(`${folder}/${path}${name}`).size;
    if (bytes > IGNORED_LIMIT.bytes) return false;
  }
  return true;
}

/** Its own refs and index, and the original's objects on loan. */
function copyRepository({ gitDir, commonDir }: Repository, to: string): void {
  for (const folder of new Set([commonDir, gitDir]))
    fs.cpSync(folder, to, {
      recursive: true,
      filter: (path) =>
        path === folder ||
        !/^\/(objects|worktrees|commondir|gitdir|lfs|modules)$|\.(lock|ipc)$/.test(path.slice(folder.length)),
    });
  fs.mkdirSync(`${to}/objects/info`, { recursive: true });
  fs.writeFileSync(`${to}/objects/info/alternates`, `${commonDir}/objects\n`);
  if (fs.existsSync(`${to}/config`))
    fs.writeFileSync(
      `${to}/config`,
      fs.readFileSync(`${to}/config`, 'utf8').replace(/^\s*(worktree|bare)\s*=.*\n/gm, ''),
    );
}

function copyTree(source: string, target: string): void {
  const translate = (text: string) => movePaths(text, source, target);
  const enter = (path: string, ignored: boolean) => {
    const [from, to] = [`${source}/${path}`, `${target}/${path}`];
    if (ignored && CACHES.test(from)) return false;
    const inInstallation = SCAFFOLD.test(path.slice(0, Math.max(0, path.lastIndexOf('/'))));
    if (
      SCAFFOLD.test(path) ||
      (!inInstallation &&
        (!ignored || small.some((folder) => path.startsWith(folder)) || (isSmall(from) && small.push(`${path}/`))))
    )
      return true;
    // A large build folder is built again; a package or a large folder of data is read where it is.
    if (inInstallation || !REGENERATED.test(path)) links.push([from, to]);
    return false;
  };
  const [small, links]: [string[], [string, string][]] = [[], []];
  for (const { path, entries } of walk(source, enter)) {
    fs.mkdirSync(`${target}/${path}`, { recursive: true, mode: fs.statSync(`${source}/${path}`).mode | 0o700 });
    const scaffold = SCAFFOLD.test(path.slice(0, -1));
    for (const entry of entries) {
      const [from, to] = [`${source}/${path}${entry.name}`, `${target}/${path}${entry.name}`];
      const repository = entry.name === '.git' && findRepository(`${source}/${path}`);
      if (repository) copyRepository(repository, to);
      else if (entry.isSymbolicLink()) fs.symlinkSync(translate(fs.readlinkSync(from)), to);
      else if (entry.isFile()) {
        const { size, mode, atime, mtime } = fs.statSync(from);
        if (scaffold && size > 2 ** 16) links.push([from, to]);
        else if (scaffold && POINTERS.test(from))
          fs.writeFileSync(to, translate(fs.readFileSync(from, 'latin1')), { encoding: 'latin1', mode });
        else {
          fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
          // Build tools go by these.
          fs.utimesSync(to, atime, mtime);
        }
      }
    }
  }
  for (const [from, to] of links) fs.symlinkSync(from, to);
}

/** Copies the whole repository that holds `workspace`, uncommitted work included. */
export function createCopy(workspace: string, home: string, data: string): Copy {
  const repository = findRepository(workspace);
  const source = repository && repository.top !== home ? repository.top : workspace;
  if (source === home || source === '/')
    throw new Error('A whole home folder is too much to copy. Start Tarn in a project.');
  const scratch = new Scratch(join(data, 'copies'));
  const target = join(scratch.path, source.slice(source.lastIndexOf('/')));
  copyTree(source, target);
  return {
    root: join(target, relative(source, workspace)),
    gitDir: source === repository?.top ? `${target}/.git` : undefined,
    translate: (text) => movePaths(text, source, target),
    remove: () => scratch.remove(),
  };
}
