import { performCall } from '../../loop/perform-call.ts';
import type { Call, CommandOf } from '../../protocol/index.ts';
import { bash } from '../../tools/bash.ts';
import type { Session } from '../session.ts';

const TIMEOUT_S = 3600;

/** Runs a command of the user's own, and shows the model how it went. False if it was interrupted. */
export function runCommand(session: Session, { command }: CommandOf<'run_command'>): Promise<boolean> {
  return session.enqueue(async (turn) => {
    const call: Call = { type: 'call', id: `user_${Date.now()}`, name: bash.name, arguments: '' };
    const { text } = await performCall(
      turn,
      { call, tool: bash, input: { command, timeout: TIMEOUT_S, verbose: true } },
      'user',
    );
    const note = `The user ran this command:\n${command}\nIts output:\n${text || '(none)'}`;
    turn.record({ type: 'user', origin: 'note', text: note });
    return !turn.context.signal.aborted;
  });
}
