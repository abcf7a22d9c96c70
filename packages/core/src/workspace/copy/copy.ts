// A working copy of a project, for an attempt or a replay.

import * as fs from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { findRepository, type Repository } from '../../base/git.ts';
import { isUnder, movePaths, realPath } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import { Scratch } from '../../platform/scratch.ts';
import { statOf } from '../checkpoints/paths.ts';
import { REGENERATED, walk } from '../walk.ts';

/** The folders of an installation that lead to its packages. In a large one they are made anew, and packages are linked. */
const SCAFFOLD =
  /(^|\/)(node_modules(\/(@[^/]+|\.bin|\.pnpm(\/[^/]+)?))?|\.venv(\/(bin|lib(64)?(\/python[^/]+(\/site-packages)?)?))?)$/;
/** Files of an installation that can spell out the project's path, as an editable Python package's do. */
const POINTERS = /\/bin\/[^/]+$|\.(pth|egg-link)$|\/__editable__[^/]*$|\/pyvenv\.cfg$/;
const CACHES = /\/(\.cache|\.vite[^/]*|\.tmp|__pycache__)$/;
const IGNORED_LIMIT = { bytes: 100 * 2 ** 20, entries: 10_000 };

export interface Copy {
  /** What stands for the workspace. */
  root: string;
  /** The folder that was copied. */
  source: string;
  /** Its repository's folder, if it has one. */
  gitDir?: string;
  /** Turns the original's paths in a text into the copy's. */
  translate(text: string): string;
  /** And the copy's into the original's. */
  translateBack(text: string): string;
  remove(): Promise<void>;
}

function isSmall(folder: string): boolean {
  let [bytes, entries] = [0, 0];
  for (const { path, entries: found } of walk(folder, () => true)) {
    entries += found.length;
    if (entries > IGNORED_LIMIT.entries) return false;
    for (const { name } of found) bytes += statOf(`${folder}/${path}${name}`)?.size ?? 0;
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

/** Node follows a link to its end, so a linked package would load the original of any workspace package that it uses. */
function usesProject(folder: string, source: string, known: Map<string, boolean>): boolean {
  const at = folder.lastIndexOf('/node_modules/');
  if (at < source.length) return isUnder(folder, source);
  if (!known.has(folder)) {
    known.set(folder, false);
    const manifest = smallText(`${folder}/package.json`);
    const names = [...manifest.matchAll(/"(?:peerD|d)ependencies"\s*:\s*\{([^}]*)/g)].flatMap(
      ([, list = '']) => list.match(/[^"\s]+(?="\s*:)/g) ?? [],
    );
    const beside = names.map((name) => `${folder.slice(0, at)}/node_modules/${name}`).filter(fs.existsSync);
    known.set(
      folder,
      beside.some((path) => usesProject(realPath(path), source, known)),
    );
  }
  return Boolean(known.get(folder));
}

/** False also for a name that is not UTF-8. */
function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** A relative link out of the project would lead nowhere from the copy. */
function linkTarget(link: string, source: string): string {
  const written = fs.readlinkSync(link);
  const absolute = resolve(dirname(link), written);
  return isUnder(absolute, source) ? written : absolute;
}

function copyTree(source: string, target: string, data: string): void {
  const translate = (text: string) => movePaths(text, source, target);
  const [whole, environments, links]: [string[], string[], [string, string][]] = [[], [], []];
  const known = new Map<string, boolean>();
  const isWhole = (path: string) => whole.some((folder) => path.startsWith(folder));
  // A Python environment can have any name.
  const isScaffold = (path: string) => {
    const environment = environments.find((folder) => isUnder(path, folder));
    return SCAFFOLD.test(environment ? `.venv${path.slice(environment.length)}` : path);
  };
  const enter = (path: string, ignored: boolean) => {
    const from = `${source}/${path}`;
    if (from === data || (ignored && CACHES.test(from))) return false;
    const inInstallation = isScaffold(dirname(path));
    if (!inInstallation && fs.existsSync(`${from}/pyvenv.cfg`)) environments.push(path);
    if (isWhole(path)) return true;
    const copied = inInstallation
      ? !isScaffold(path) && (basename(path).startsWith('.') ? isSmall(from) : usesProject(from, source, known))
      : (ignored || isScaffold(path)) && isSmall(from);
    if (copied) whole.push(`${path}/`);
    if (copied || isScaffold(path) || !(ignored || inInstallation)) return true;
    // A large build folder is built again; a package or a large folder of data is read where it is.
    if (inInstallation || !REGENERATED.test(path)) links.push([from, `${target}/${path}`]);
    return false;
  };
  for (const { path, entries } of walk(source, enter)) {
    fs.mkdirSync(`${target}/${path}`, { recursive: true, mode: fs.statSync(`${source}/${path}`).mode | 0o700 });
    const scaffold = isScaffold(path.slice(0, -1));
    for (const entry of entries) {
      const [from, to] = [`${source}/${path}${entry.name}`, `${target}/${path}${entry.name}`];
      const repository = entry.name === '.git' && findRepository(`${source}/${path}`);
      if (repository) copyRepository(repository, to);
      else if (entry.isSymbolicLink() && statOf(from)) fs.symlinkSync(translate(linkTarget(from, source)), to);
      else if (entry.isFile() && isReadable(from)) {
        const { size, mode, atime, mtime } = fs.statSync(from);
        if (scaffold && size <= 2 ** 16 && POINTERS.test(from))
          fs.writeFileSync(to, translate(fs.readFileSync(from, 'latin1')), { encoding: 'latin1', mode });
        else if (scaffold && size > 2 ** 16 && !isWhole(path)) links.push([from, to]);
        else {
          fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
          // Build tools go by these.
          fs.utimesSync(to, atime, mtime);
        }
      }
    }
  }
  for (const [from, to] of links) fs.symlinkSync(from, to);
  // A pattern such as `data/` does not match the link that stands for that folder.
  const folders = links
    .map(([from]) => from.slice(source.length))
    .filter((path) => !isScaffold(dirname(path.slice(1))));
  if (fs.existsSync(`${target}/.git/info`))
    fs.appendFileSync(`${target}/.git/info/exclude`, `\n${folders.join('\n')}\n`);
}

/** Copies the whole repository that holds `workspace`, uncommitted work included. */
export function createCopy(workspace: string, home: string, data: string): Copy {
  const repository = findRepository(workspace);
  const source = repository && repository.top !== home ? repository.top : workspace;
  if (source === home || source === '/')
    throw new Error('A whole home folder is too much to copy. Start Tarn in a project.');
  const scratch = new Scratch(join(data, 'copies'));
  const target = join(scratch.path, source.slice(source.lastIndexOf('/')));
  copyTree(source, target, realPath(data));
  return {
    root: join(target, relative(source, workspace)),
    source,
    gitDir: source === repository?.top ? `${target}/.git` : undefined,
    translate: (text) => movePaths(text, source, target),
    translateBack: (text) => movePaths(text, target, source),
    remove: () => scratch.remove(),
  };
}
