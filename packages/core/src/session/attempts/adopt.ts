import type { CommandOf, Result } from '../../protocol/index.ts';
import type { Session } from '../session.ts';
import { takeTurn } from '../take-turn.ts';
import { applyPatch, planApplication } from './apply-patch.ts';

/** Gives the files that have changed since the other agent copied them. If there are any, nothing is applied. */
async function applyStored(session: Session, ref: string): Promise<string[]> {
  const { checkpoints } = await session.safeguards();
  const { changes, conflicts } = await planApplication(checkpoints, checkpoints.log.read({ ref }).changes);
  if (!conflicts.length) applyPatch(checkpoints, changes);
  return conflicts;
}

/** For a host that runs agents in copies by its own rules, and chooses among them itself. */
export function adopt(session: Session, { task, ref, from, result }: CommandOf<'adopt'>): Promise<Result> {
  return takeTurn(session, async ({ record, model, sessionId }) => {
    record({ type: 'user', origin: 'prompt', text: task });
    const { usage, costUsd } = result;
    record({ type: 'side_call', purpose: 'attempts', sessionId: from, model: model.model, usage, costUsd });
    const conflicts = ref ? await applyStored(session, ref) : [];
    const ending = { ...result, sessionId };
    if (conflicts.length) {
      ending.status = 'failed';
      ending.text = `The patch was not applied, since these have changed meanwhile: ${conflicts.join(', ')}.\n\n${result.text}`;
    }
    record({ type: 'user', origin: 'note', text: `That request went to another agent. The outcome:\n${ending.text}` });
    return ending;
  });
}
