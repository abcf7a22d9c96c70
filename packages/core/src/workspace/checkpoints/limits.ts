import type { Env } from '../../base/env.ts';
import { UsageError } from '../../protocol/failure.ts';

const MEGABYTE = 2 ** 20;

export interface Limits {
  /** How much of one workspace's content is kept. */
  keptBytes: number;
  /** How many of its files and folders are. */
  keptEntries: number;
  /** The size past which the store of all projects is pruned. */
  storeBytes: number;
}

function positiveNumber(env: Env, name: string, fallback: number): number {
  const value = Number(env[name] || fallback);
  if (!(value > 0)) throw new UsageError(`${name} must be a number above 0, but is "${env[name]}".`);
  return value;
}

export function limitsFrom(env: Env): Limits {
  return {
    keptBytes: positiveNumber(env, 'TARN_UNDO_KEEP_MB', 2048) * MEGABYTE,
    keptEntries: positiveNumber(env, 'TARN_UNDO_KEEP_FILES', 400_000),
    storeBytes: positiveNumber(env, 'TARN_UNDO_STORE_MB', 5120) * MEGABYTE,
  };
}
