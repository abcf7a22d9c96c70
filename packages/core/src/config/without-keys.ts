import type { Env } from '../base/env.ts';
import type { Redact } from '../base/redact.ts';
import { SECRET_VARIABLES } from './services.ts';

/** The environment for a child process. */
export function withoutKeys(env: Env, redact: Redact): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || SECRET_VARIABLES.includes(name)) continue;
    const holdsKey = redact(value) !== value;
    if (!holdsKey) kept[name] = value;
  }
  return kept;
}
