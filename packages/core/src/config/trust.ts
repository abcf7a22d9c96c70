// A file that Tarn merely finds may have been written by a stranger, or by the agent. Trust is for one file's content.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../base/env.ts';
import { dataFolder } from './folders.ts';
import type { Config } from './schema.ts';

/** `configs` is all that Tarn read from the file. */
export function digestOf(file: string, configs: Config[]): string {
  return createHash('sha256')
    .update(JSON.stringify([file, configs]))
    .digest('hex');
}

export const isTrusted = (env: Env, digest: string): boolean => existsSync(join(dataFolder(env), 'trusted', digest));

export function trust(env: Env, digest: string): void {
  mkdirSync(join(dataFolder(env), 'trusted'), { recursive: true, mode: 0o700 });
  writeFileSync(join(dataFolder(env), 'trusted', digest), '');
}
