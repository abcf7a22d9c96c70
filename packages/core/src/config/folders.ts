import { userInfo } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import type { Env } from '../base/env.ts';

export const homeFolder = (env: Env): string => env.HOME || userInfo().homedir;

const xdg = (env: Env, variable: string, fallback: string) => {
  const named = env[variable];
  return join(named && isAbsolute(named) ? named : join(homeFolder(env), fallback), 'tarn');
};

export const userConfigFile = (env: Env): string => join(xdg(env, 'XDG_CONFIG_HOME', '.config'), 'config.json');
export const dataFolder = (env: Env): string => xdg(env, 'XDG_DATA_HOME', '.local/share');

/** Tarn's configuration, data and compiled code. */
export const ownFolders = (env: Env): string[] => [
  dirname(userConfigFile(env)),
  dataFolder(env),
  xdg(env, 'XDG_CACHE_HOME', '.cache'),
];
