import { execFile } from 'node:child_process';
import type { Env } from '../../base/env.ts';
import { findProgram } from '../../base/find-program.ts';
import { oneLine } from '../../base/wording.ts';
import { bubblewrap } from './bubblewrap.ts';
import type { Mechanism } from './plan.ts';
import { seatbelt } from './seatbelt.ts';

export type Detected = { mechanism: Mechanism; problem?: undefined } | { mechanism?: undefined; problem: string };

/** Launches it, since containers and some distributions forbid what it needs. */
export function detectSandbox(env: Env, workspace: string): Promise<Detected> {
  const mechanism = process.platform === 'darwin' ? seatbelt : bubblewrap;
  const program = findProgram(mechanism.program, env, workspace);
  if (!program) return Promise.resolve({ problem: `there is no sandbox: install the ${mechanism.name} package` });
  return new Promise((resolve) => {
    execFile(program, mechanism.trial, { env: {}, cwd: '/', timeout: 10_000 }, (error, _, stderr) => {
      resolve(
        error
          ? {
              problem: `there is no sandbox: ${mechanism.name} is blocked here (${oneLine(stderr || error.message, 120)})`,
            }
          : { mechanism: { ...mechanism, program } },
      );
    });
  });
}
