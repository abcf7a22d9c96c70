import { join } from 'node:path';
import type { CommandOf, Result } from '../../protocol/index.ts';
import { ancestorsOf, statOf } from '../../workspace/checkpoints/paths.ts';
import { applyChanges } from '../../workspace/checkpoints/undo/apply.ts';
import { startingFromDisk } from '../../workspace/checkpoints/undo/overwrite.ts';
import { same } from '../../workspace/checkpoints/version.ts';
import type { Session } from '../session.ts';
import { takeTurn } from '../take-turn.ts';

/** Gives the files that have changed since the other agent copied them. If there are any, nothing is applied. */
async function applyPatch(session: Session, ref: string): Promise<string[]> {
  const { checkpoints } = await session.safeguards();
  const { store, log, workspace } = checkpoints;
  await checkpoints.catchUp();
  if (!store.adopt(ref)) throw new Error('The patch has been pruned from the store.');
  const { changes } = log.read({ ref });
  const expected = new Map(changes.map(({ path, before }) => [path, before]));
  const needed = startingFromDisk(store, workspace.root, changes).filter(
    ({ path, before, after }) => expected.get(path) || before?.type !== 'folder' || after?.type !== 'folder',
  );
  const paths = new Set(needed.map(({ path }) => path));
  const isBehindLink = (path: string) =>
    [...ancestorsOf(path)].some(
      (folder) => !paths.has(folder) && statOf(join(workspace.root, folder))?.isDirectory() === false,
    );
  const conflicts = needed.filter(({ path, before }) => !same(before, expected.get(path)) || isBehindLink(path));
  if (conflicts.length) return conflicts.map(({ path }) => path);
  checkpoints.writer.recordEdits(needed);
  const failed = new Set(applyChanges(store, workspace.root, needed).map(({ path }) => path));
  // A folder that could not be removed holds files of the user's, and is no reason to fail.
  return needed.flatMap(({ path, after }) => (after && failed.has(path) ? path : []));
}

export function adopt(session: Session, { task, ref, from, result }: CommandOf<'adopt'>): Promise<Result> {
  return takeTurn(session, async ({ record, model, sessionId }) => {
    record({ type: 'user', origin: 'prompt', text: task });
    const { usage, costUsd } = result;
    record({ type: 'side_call', purpose: 'attempts', sessionId: from, model: model.model, usage, costUsd });
    const conflicts = ref ? await applyPatch(session, ref) : [];
    const ending = { ...result, sessionId };
    if (conflicts.length) {
      ending.status = 'failed';
      ending.text = `The patch was not applied, since these have changed meanwhile: ${conflicts.join(', ')}.\n\n${result.text}`;
    }
    record({
      type: 'user',
      origin: 'note',
      text: `That request went to separate attempts. The outcome:\n${ending.text}`,
    });
    return ending;
  });
}
