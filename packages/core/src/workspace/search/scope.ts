// Turns the path and the globs that the model gives into the places to search.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import picomatch from 'picomatch';
import { realPath } from '../../base/paths.ts';
import { missing } from '../edit/checks.ts';
import { spelledAsOnDisk } from '../spelling.ts';
import { ignoresFile } from '../walk.ts';
import type { Workspace } from '../workspace.ts';
import { folderOf, isExclusion, splitAtWildcard, splitGlobs } from './globs.ts';

export interface Scope {
  path: string;
  glob?: string;
  /** One of ripgrep's types of file, such as `py`. */
  type?: string;
  signal: AbortSignal;
}

/** One folder or file to search. Paths are as the workspace displays them. */
export interface Area {
  root: string;
  /** Narrows ripgrep's walk, but never to less than `wants` accepts. */
  flags: string[];
  wants(file: string): boolean;
  /** Whether what git ignores is searched too. */
  withIgnored: boolean;
}

const PLAIN_NAME = /^[\w.@+-]+$/;
/** ripgrep and picomatch agree on what these mean. */
const SIMPLE_PATTERN = /^(?!.*\*\*)[\w.*?-]*(\{[\w.,*-]+\})?[\w.*?-]*$/;

const isFolder = (path: string) => existsSync(path) && statSync(path).isDirectory();

/** Web frameworks put brackets into names, as in `(shop)` and `[id]`, so those also stand for themselves. */
function matcherFor(globs: string[], nocase = false): (path: string) => boolean {
  const readings = globs.flatMap((glob) => [glob, glob.replace(/(?<!\\)[()[\]]/g, '\\$&')]);
  const matches = picomatch(
    readings.map((glob) => glob.normalize()),
    { dot: true, nocase },
  );
  return (path) => matches(path.normalize());
}

function areaAt(workspace: Workspace, real: string, flags: string[], wants: Area['wants']): Area {
  const root = workspace.display(real);
  const isInside = root !== '.' && !isAbsolute(root);
  return { root, flags, wants, withIgnored: isInside && isFolder(real) && ignoresFile(workspace.root, `${root}/`) };
}

const below = (root: string, file: string) => (root === '.' ? file : file.slice(root.replace(/\/$/, '').length + 1));

/** A name that is spelled out overrides the ignore files, as ripgrep's `--glob` does. A pattern does not. */
function flagsFor(name: string): string[] {
  if (PLAIN_NAME.test(name)) return [`--glob=${name}`];
  return name && SIMPLE_PATTERN.test(name) ? [`--type-add=wanted:${name}`, '--type=wanted'] : [];
}

function areaOfGlob(workspace: Workspace, path: string, glob: string): Area {
  const { folders, rest } = splitAtWildcard(glob);
  let real = workspace.resolve(folderOf(path, glob, folders));
  const startsAtPath = !folders.length || !isFolder(real);
  for (; !isFolder(real); real = dirname(real)) rest.unshift(basename(real));
  const root = workspace.display(real);
  const remainder = rest.join('/');

  const literal = spelledAsOnDisk(resolve(real, remainder));
  // The policy has not seen where a link in the remainder leads.
  const found = existsSync(literal) && realPath(literal) === literal ? statSync(literal) : undefined;
  if (found?.isDirectory()) return areaAt(workspace, literal, [], () => true);
  const flags = /\{[^}]*\//.test(remainder) ? [] : flagsFor(rest.at(-1) ?? '');
  const isBareName = !glob.includes('/');
  if (found?.isFile() && !isBareName) {
    const file = workspace.display(literal);
    return { root: file, flags: [], wants: (each) => each === file, withIgnored: false };
  }

  const matches = matcherFor([isBareName ? `**/${remainder}` : remainder.replace(/\/$/, '/**')]);
  // A model may also repeat the path at the start of the glob.
  return areaAt(workspace, real, flags, (file) => matches(below(root, file)) || (startsAtPath && matches(file)));
}

/** As in an ignore file, a bare name holds at any depth, and a folder stands for all that is in it. */
function excluding(area: Area, exclusions: string[]): Area {
  const globs = exclusions.map((glob) => glob.slice(1).replace(/^\.?\/|\/$/g, ''));
  const anchored = globs.filter(Boolean).map((glob) => (glob.includes('/') ? glob : `**/${glob}`));
  const matches = matcherFor(anchored.flatMap((glob) => [glob, `${glob}/**`]));
  const fromRoot = matcherFor(globs.filter((glob) => glob.includes('/')).flatMap((glob) => [glob, `${glob}/**`]));
  const isExcluded = (file: string) => matches(below(area.root, file)) || fromRoot(file);
  return { ...area, wants: (file) => area.wants(file) && !isExcluded(file) };
}

export function areasOf(workspace: Workspace, { path, glob, type }: Scope): Area[] {
  const real = workspace.resolve(path);
  const stats = statSync(real, { throwIfNoEntry: false });
  if (!stats) throw missing(path);
  if (stats.isFile()) return [areaAt(workspace, real, [], () => true)];
  if (!stats.isDirectory()) throw new Error(`${path} is neither a file nor a folder.`);

  const globs = splitGlobs(glob);
  const exclusions = globs.filter(isExclusion);
  const inclusions = globs.filter((each) => !isExclusion(each));
  const ofAnyType = inclusions.length
    ? inclusions.map((each) => areaOfGlob(workspace, path, each))
    : [areaAt(workspace, real, [], () => true)];
  // A glob's own flags would add to the type's files. Its `wants` is enough to narrow them.
  const areas = type ? ofAnyType.map((area) => ({ ...area, flags: [`--type=${type}`] })) : ofAnyType;
  return exclusions.length ? areas.map((area) => excluding(area, exclusions)) : areas;
}

/** The same globs at any depth and in any case, also where spaces part them. It never leads out of the path. */
export function looseAreaOf(workspace: Workspace, { path, glob }: Scope): Area | undefined {
  const globs = splitGlobs(glob).flatMap((each) => [each, ...each.split(/\s+/)]);
  const inclusions = globs.filter((each) => !isExclusion(each));
  if (!inclusions.length) return undefined;
  const anywhere = inclusions.map((each) => `**/${each.replace(/^\.?\//, '').replace(/\/$/, '/**')}`);
  const area = areaAt(workspace, workspace.resolve(path), [], matcherFor(anywhere, true));
  return excluding(area, globs.filter(isExclusion));
}
