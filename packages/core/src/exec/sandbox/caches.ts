// Where there can be no layers, toolchains' folders are read-only. Variables then give the best-known tools caches of this
// project's own, so that what a command leaves there reaches neither the user's own builds nor another project.
import { constants, cpSync, existsSync, lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../../base/env.ts';
import { realPath } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { entriesOf } from './toolchains.ts';

export const OTHER_CACHES =
  "On this machine the sandbox gives package managers caches of their own, without most of the user's downloads. If one is missing, or node_modules belongs to another store, install again.";

const PRIVATE = {
  XDG_CACHE_HOME: 'cache',
  GOCACHE: 'cache/go-build',
  PIP_CACHE_DIR: 'cache/pip',
  UV_CACHE_DIR: 'cache/uv',
  npm_config_cache: 'npm',
  npm_config_store_dir: 'pnpm',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  GRADLE_USER_HOME: 'gradle',
  CCACHE_DIR: 'ccache',
  DOTNET_CLI_HOME: 'dotnet',
};
/** Downloads in the user's cache that are only read, and are costly to fetch again. */
const LENT = [
  'ms-playwright',
  'puppeteer',
  'Cypress',
  'huggingface',
  'torch',
  'node',
  'node-gyp',
  'pypoetry',
  'pre-commit',
];

const isPresent = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Commands can write among the caches, so a link that one has left on the way to a path must not be followed. */
function isFreeToMake(path: string): boolean {
  if (realPath(dirname(path)) !== dirname(path) || isPresent(path)) return false;
  mkdirSync(dirname(path), { recursive: true });
  return true;
}

function link(target: string, path: string): void {
  if (existsSync(target) && isFreeToMake(path)) symlinkSync(target, path);
}

/** Cargo cannot be given a second, read-only store. So it gets a copy of the index, and a link to each download. */
function lendCrates(from: string, to: string): void {
  if (!existsSync(`${from}/index`) || !isFreeToMake(`${to}/index`)) return;
  cpSync(`${from}/index`, `${to}/index`, { recursive: true, mode: constants.COPYFILE_FICLONE });
  for (const registry of entriesOf(`${from}/cache`)) {
    const crates = entriesOf(`${from}/cache/${registry}`).map((name) => `cache/${registry}/${name}`);
    for (const crate of crates) link(`${from}/${crate}`, `${to}/${crate}`);
  }
}

/** Links the user's settings and the lent downloads into the project's caches. */
export function prepareCaches(folder: string, env: Env, { home, root }: Workspace): void {
  const cache = env.XDG_CACHE_HOME || `${home}/.cache`;
  const cargo = env.CARGO_HOME || `${home}/.cargo`;
  const gradle = env.GRADLE_USER_HOME || `${home}/.gradle`;
  for (const name of LENT) link(`${cache}/${name}`, `${folder}/cache/${name}`);
  for (const name of ['gradle.properties', 'init.gradle', 'init.d'])
    link(`${gradle}/${name}`, `${folder}/gradle/${name}`);
  link(`${cargo}/config.toml`, `${folder}/cargo/config.toml`);
  if (existsSync(`${root}/Cargo.toml`)) lendCrates(`${cargo}/registry`, `${folder}/cargo/registry`);
}

export function cacheVariables(folder: string, env: Env, home: string): Record<string, string> {
  const appended = (name: string, words: string) => `${env[name] ?? ''} ${words}`.trim();
  const usersModules = `file://${env.GOMODCACHE || `${env.GOPATH || `${home}/go`}/pkg/mod`}/cache/download`;
  return {
    ...Object.fromEntries(Object.entries(PRIVATE).map(([variable, name]) => [variable, join(folder, name)])),
    CARGO_HOME: `${folder}/cargo`,
    // Go and Maven can take what the user has already downloaded from a folder that they only read.
    GOMODCACHE: `${folder}/go`,
    GOFLAGS: appended('GOFLAGS', '-modcacherw'),
    GOPROXY: `${usersModules},${env.GOPROXY || goSetting(home, 'GOPROXY') || 'https://proxy.golang.org,direct'}`,
    MAVEN_OPTS: appended(
      'MAVEN_OPTS',
      `-Dmaven.repo.local=${folder}/maven -Dmaven.repo.local.tail=${home}/.m2/repository`,
    ),
  };
}

/** As `go env -w` has saved it. */
function goSetting(home: string, name: string): string | undefined {
  const saved = ['.config', 'Library/Application Support'].map((folder) => smallText(join(home, folder, 'go/env')));
  return new RegExp(`^${name}=(.+)`, 'm').exec(saved.join('\n'))?.[1];
}
