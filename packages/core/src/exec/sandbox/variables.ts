// The environment that a sandboxed command gets.
import type { Env } from '../../base/env.ts';
import type { Grants } from './plan.ts';

const TOKENS =
  /^(AWS_(SECRET_ACCESS_KEY|SESSION_TOKEN)|(GH|GITHUB|GITLAB|NPM|NODE_AUTH|HF|VAULT|CARGO_REGISTRY)_TOKEN)$/;

export function withheldVariables(env: Env, grants: Grants): string[] {
  return grants.secrets ? [] : Object.keys(env).filter((name) => TOKENS.test(name));
}

export const temporaryVariables = (folder: string) => ({ TMPDIR: folder, TMP: folder, TEMP: folder });
