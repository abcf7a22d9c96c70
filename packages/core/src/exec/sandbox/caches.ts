// Toolchains write to the home folder. In the sandbox they get caches of this project's own, so that what one
// command leaves there reaches neither the user's own builds nor another project.
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../base/env.ts';

const PRIVATE = {
  XDG_CACHE_HOME: 'cache',
  npm_config_cache: 'npm',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  GRADLE_USER_HOME: 'gradle',
  CCACHE_DIR: 'ccache',
  DOTNET_CLI_HOME: 'dotnet',
};
/** Downloads in the user's cache that are only read, and are costly to fetch again. */
const LENT = ['ms-playwright', 'puppeteer', 'Cypress', 'huggingface', 'torch', 'node', 'node-gyp', 'pypoetry'];

export function prepareCaches(folder: string, env: Env, home: string): void {
  if (!mkdirSync(folder, { recursive: true, mode: 0o700 })) return;
  const link = (from: string, to: string) => existsSync(from) && symlinkSync(from, join(folder, to));
  for (const name of ['cache', 'cargo']) mkdirSync(join(folder, name));
  for (const name of LENT) link(join(env.XDG_CACHE_HOME || `${home}/.cache`, name), `cache/${name}`);
  // Linked even if it does not exist yet, or a mirror that is configured later would be passed over.
  symlinkSync(join(env.CARGO_HOME || `${home}/.cargo`, 'config.toml'), join(folder, 'cargo/config.toml'));
}

/** A build with no network reads the user's own downloads, until a command with the network has made private ones. */
export function cacheVariables(folder: string, env: Env, network: boolean): Record<string, string> {
  const own = (marker: string) => network || existsSync(join(folder, marker));
  return {
    ...Object.fromEntries(Object.entries(PRIVATE).map(([variable, name]) => [variable, join(folder, name)])),
    ...((own('cargo/registry') || own('cargo/git')) && { CARGO_HOME: `${folder}/cargo` }),
    ...(own('go') && { GOMODCACHE: `${folder}/go`, GOFLAGS: `${env.GOFLAGS ?? ''} -modcacherw`.trim() }),
    ...(own('maven') && { MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} -Dmaven.repo.local=${folder}/maven`.trim() }),
  };
}
