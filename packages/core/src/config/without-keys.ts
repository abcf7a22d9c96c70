import type { Env } from '../base/env.ts';
import type { Redact } from '../base/redact.ts';
import { SECRET_VARIABLES } from './services.ts';

/** The environment for a child process. */
export const withoutKeys = (env: Env, redact: Redact): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined || SECRET_VARIABLES.includes(name) || redact(value) !== value ? [] : [[name, value]],
    ),
  );
