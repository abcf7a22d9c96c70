import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Env } from './env.ts';
import { isUnder } from './paths.ts';

/** A program that Tarn itself runs must not be one that the agent can have written. */
export function findProgram(name: string, env: Env, workspace: string): string | undefined {
  const found = (env.PATH ?? '')
    .split(':')
    .filter(isAbsolute)
    .map((folder) => join(folder, name))
    .filter(existsSync);
  return found.map((path) => realpathSync(path)).find((path) => workspace === '/' || !isUnder(path, workspace));
}
