// Finds what toolchains need of the folders that the sandbox closes.
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Env } from '../../base/env.ts';
import { smallText } from '../../base/read-text.ts';
import { existing, isFolder } from './existing.ts';
import { isToolchainName, OTHER_PLACES } from './toolchain-names.ts';

/** Variables that name files which programs load, whichever toolchain they are of. */
const LOADED =
  /^(\w*(PYTHON|NODE_|CLASS|LIBRARY_|INCLUDE_|PKG_CONFIG_|PREFIX_)PATH|CPATH|PERL5LIB|\w+_(CA_BUNDLE|CA_CERTS|CAINFO)|SSL_CERT_(FILE|DIR)|(JAVA|ANDROID|ANDROID_SDK|ANDROID_NDK)_(HOME|ROOT)|GOROOT|VIRTUAL_ENV|GIT_CONFIG_GLOBAL|BASH_ENV)$/;
/** Variables that move a toolchain's folder or settings, if they start with its name. */
const MOVES = /_(HOME|ROOT|DIR|PATH|PREFIX|CACHE|FOLDER|INSTALL|FILE|USERCONFIG)$/i;
const OTHER_MOVES = /^(GO(MOD)?CACHE|GOBIN|PLAYWRIGHT_BROWSERS_PATH|HF_HOME|PRE_COMMIT_HOME|PUB_CACHE)$/;
/** A setting that names another file or folder, as git's `include.path` and npm's `cafile` do. */
const NAMES_A_PATH =
  /^\s*(?:path|cafile|cert|cache|prefix|template|[\w-]*(?:excludesfile|attributesfile|hookspath|dir))\s*=\s*"?([^"\n]+?)"?\s*$/gim;
const PARTS_OF_AN_INSTALLATION = ['bin', 'lib', 'lib64', 'libexec', 'pyvenv.cfg'];

export interface Bounds {
  /** Whether commands would not otherwise see this path. */
  isClosed(path: string): boolean;
  /** Whether this folder holds more than one toolchain could need, as a home folder does. */
  isTooWide(path: string): boolean;
}

export function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The folders in which each tool has one of its own. */
export function sharedFolders(home: string, env: Env): string[] {
  const xdg = (variable: string, usual: string) =>
    isAbsolute(env[variable] ?? '') ? resolve(env[variable] ?? '') : join(home, usual);
  return [
    xdg('XDG_CACHE_HOME', '.cache'),
    xdg('XDG_CONFIG_HOME', '.config'),
    xdg('XDG_DATA_HOME', '.local/share'),
    xdg('XDG_STATE_HOME', '.local/state'),
    ...['Library', 'Library/Caches', 'Library/Application Support'].map((name) => join(home, name)),
  ];
}

function inUsualPlaces(home: string, env: Env): string[] {
  const dotted = entriesOf(home).filter((name) => name.startsWith('.') && isToolchainName(name));
  const inShared = sharedFolders(home, env).flatMap((folder) =>
    entriesOf(folder)
      .filter(isToolchainName)
      .map((name) => join(folder, name)),
  );
  return [...[...dotted, ...OTHER_PLACES].map((name) => join(home, name)), ...inShared];
}

function valuesOf(env: Env, isWanted: (name: string) => boolean): string[] {
  const values = Object.keys(env).flatMap((name) => (isWanted(name) ? (env[name]?.split(':') ?? []) : []));
  return values.filter(isAbsolute).map((path) => resolve(path));
}

function movedByVariables(env: Env): string[] {
  const moves = (name: string) =>
    OTHER_MOVES.test(name) || (MOVES.test(name) && isToolchainName(name.split('_')[0] ?? ''));
  // GOPATH also holds the user's own sources.
  const goDownloads = valuesOf(env, (name) => name === 'GOPATH').map((folder) => join(folder, 'pkg'));
  return [...valuesOf(env, moves), ...goDownloads];
}

function namedBySettings(files: string[], home: string): string[] {
  return files.flatMap((file) =>
    [...smallText(file).matchAll(NAMES_A_PATH)].map(([, value = '']) =>
      resolve(
        dirname(file),
        value.replace(/^(~|\$\{HOME\})(?=\/)/, () => home),
      ),
    ),
  );
}

/** What the programs in a folder of the PATH need around them. */
function installationOf(folder: string, bounds: Bounds): string[] {
  for (let path = folder; path !== '/' && !bounds.isTooWide(path); path = dirname(path)) {
    if (basename(path).startsWith('.') && isToolchainName(basename(path))) return [path];
  }
  const parent = dirname(folder);
  if (basename(folder) !== 'bin' || bounds.isTooWide(parent)) return [folder];
  // A program's own folder in the home can hold its log-in too, and a repository is one of the user's projects.
  const holdsMore = basename(parent).startsWith('.') || existsSync(join(parent, '.git'));
  return holdsMore ? PARTS_OF_AN_INSTALLATION.map((name) => join(parent, name)) : [parent];
}

/** A link such as ~/.local/bin/poetry leads to a program that is installed elsewhere. */
function linkedFrom(folder: string, bounds: Bounds): string[] {
  const links = entriesOf(folder)
    .map((name) => join(folder, name))
    .filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  return existing(links).flatMap((program) => {
    const inPackage = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
    if (inPackage) return inPackage;
    return basename(dirname(program)) === 'bin' ? installationOf(dirname(program), bounds) : program;
  });
}

export interface Toolchains {
  /** Settings, caches and installations that are known by name. Tools write to these. */
  own: string[];
  /** What the PATH, variables and settings lead to. */
  onlyRead: string[];
}

export function findToolchains(home: string, env: Env, bounds: Bounds): Toolchains {
  const present = (paths: string[]) =>
    [...new Set(paths)].filter((path) => existsSync(path) && !bounds.isTooWide(path));
  const own = present([...inUsualPlaces(home, env), ...movedByVariables(env)]);

  const onPath = present(valuesOf(env, (name) => name === 'PATH')).filter(bounds.isClosed);
  const settings = [...own.filter((path) => !isFolder(path)), join(home, '.config/git/config')];
  const onlyRead = present([
    ...[...onPath, ...existing(onPath)].flatMap((folder) => installationOf(folder, bounds)),
    ...onPath.flatMap((folder) => linkedFrom(folder, bounds)),
    ...valuesOf(env, (name) => LOADED.test(name)),
    ...namedBySettings(settings, home),
  ]);
  return { own, onlyRead: onlyRead.filter(bounds.isClosed) };
}
