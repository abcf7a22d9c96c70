import { execFile } from 'node:child_process';
import type { Env } from '../../base/env.ts';
import { findProgram } from '../../base/find-program.ts';
import { oneLine } from '../../base/wording.ts';
import { bubblewrap } from './bubblewrap.ts';
import type { Mechanism } from './plan.ts';
import { seatbelt } from './seatbelt.ts';

/** It has either a mechanism or a problem. */
export interface Detected {
  mechanism?: Mechanism;
  problem?: string;
  /** It is installed, and does not work. */
  isBlocked?: boolean;
  /** A shell command that would solve the problem. */
  fix?: string;
}

/** Gives what it complained of, or undefined if it works. */
function tryOut(program: string, trial: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, trial, { env: {}, cwd: '/', timeout: 10_000 }, (error, _, stderr) => {
      resolve(error ? oneLine(stderr || error.message, 120) : undefined);
    });
  });
}

/** Launches it, since containers and some distributions forbid what it needs. */
export async function detectSandbox(env: Env, workspace: string): Promise<Detected> {
  const mechanism = process.platform === 'darwin' ? seatbelt : bubblewrap;
  const program = findProgram(mechanism.program, env, workspace);
  const complaint = program && (await tryOut(program, mechanism.trial));
  if (program && !complaint) return { mechanism: { ...mechanism, program } };

  const { installCommand, obstacleTo, thisMachine } = await import('./remedies.ts');
  if (!program) {
    return { problem: `there is no sandbox: install the ${mechanism.name} package`, fix: installCommand(thisMachine) };
  }
  const obstacle = obstacleTo(program, thisMachine);
  return {
    problem: `there is no sandbox: ${mechanism.name} is blocked here (${obstacle?.cause ?? complaint})`,
    isBlocked: true,
    fix: obstacle?.fix,
  };
}
