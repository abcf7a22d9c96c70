// Where there can be no layers, toolchains' folders are read-only. Variables then give the best-known tools caches of this
// project's own, so that what a command leaves there reaches neither the user's own builds nor another project.
import { existsSync, lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../../base/env.ts';
import { smallText } from '../../base/read-text.ts';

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

/** Links the user's settings and the lent downloads into the project's caches. */
export function prepareCaches(folder: string, env: Env, home: string): void {
  const link = (target: string, name: string) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    // Commands can write in this folder, so a link that one has left there must not be followed.
    const isSafe = !lstatSync(dirname(path)).isSymbolicLink() && !lstatSync(path, { throwIfNoEntry: false });
    if (isSafe && existsSync(target)) symlinkSync(target, path);
  };
  for (const name of LENT) link(join(env.XDG_CACHE_HOME || `${home}/.cache`, name), `cache/${name}`);
  link(join(env.CARGO_HOME || `${home}/.cargo`, 'config.toml'), 'cargo/config.toml');
  for (const name of ['gradle.properties', 'init.gradle', 'init.d']) {
    link(join(env.GRADLE_USER_HOME || `${home}/.gradle`, name), `gradle/${name}`);
  }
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
