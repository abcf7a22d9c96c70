// What the model is told of the sandbox in the first message. It starts no program, so that the first request need not wait.
import type { Env } from '../../base/env.ts';
import { findProgram } from '../../base/find-program.ts';
import type { Mode } from '../../protocol/names.ts';

const UNCONFINED = "Commands run with no sandbox, with all the user's rights.";
const ASKS = 'There is no sandbox, so each command that does more than read needs approval.';

export function describeSandbox(mode: Mode, env: Env, root: string, platform = process.platform): string {
  if (mode === 'full') return UNCONFINED;
  const isMac = platform === 'darwin';
  if (!findProgram(isMac ? 'sandbox-exec' : 'bwrap', env, root)) return ASKS;
  const temporary = isMac ? '$TMPDIR (not /tmp)' : 'a private /tmp';
  return `Commands run in a sandbox. They can write in the workspace and ${temporary}. Toolchains work as usual; the rest of the home folder, secret files and secret variables are hidden.`;
}
