// What the model is told of the sandbox in the first message. It starts no program, so that the first request need not wait.
import type { Env } from '../../base/env.ts';
import { findProgram } from '../../base/find-program.ts';
import { SECRET_VARIABLES } from '../../config/services.ts';
import type { Mode } from '../../protocol/names.ts';
import { secretVariables } from '../../workspace/secrets/variables.ts';

const UNCONFINED = "Commands run with no sandbox, with all the user's rights.";
const ASKS = 'There is no sandbox, so each command that does more than read needs approval.';
const HIDDEN = 'Toolchains work as usual; the rest of the home folder and secret files are hidden.';
const NETWORK = 'The network is reached through a proxy, and a new host asks the user';
const LINUX = `They can write in the workspace and a private /tmp. ${HIDDEN} ${NETWORK}; so does a port of theirs on localhost. A job's ports open on the user's localhost.`;
const MAC = `They can write in the workspace and $TMPDIR, but not in /tmp. ${HIDDEN} ${NETWORK}.`;
const MOST_NAMES = 30;

/** Providers' keys go unnamed, since no command can have them. */
function describeWithheld(env: Env): string {
  const names = secretVariables(env).filter((name) => /^\w+$/.test(name) && !SECRET_VARIABLES.includes(name));
  if (!names.length) return '';
  const listed = names.sort().slice(0, MOST_NAMES).join(', ') + (names.length > MOST_NAMES ? ' and others' : '');
  return ` These variables are withheld unless a command has needs: "secrets": ${listed}.`;
}

export function describeSandbox(mode: Mode, env: Env, root: string, platform = process.platform): string {
  if (mode === 'full') return UNCONFINED;
  const isMac = platform === 'darwin';
  const isInstalled = findProgram(isMac ? 'sandbox-exec' : 'bwrap', env, root) !== undefined;
  const words = isInstalled ? `Commands run in a sandbox. ${isMac ? MAC : LINUX}` : ASKS;
  return words + describeWithheld(env);
}
