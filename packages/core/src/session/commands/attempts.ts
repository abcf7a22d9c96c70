import { resolve } from 'node:path';
import type { CheckReport, CommandOf, Result } from '../../protocol/index.ts';
import { applyChanges, isDirect } from '../../workspace/checkpoints/apply.ts';
import { restoreTests } from '../../workspace/checkpoints/restore-tests.ts';
import { type Change, same } from '../../workspace/checkpoints/version.ts';
import { changesOf } from '../deliver.ts';
import { runAside } from '../run-aside.ts';
import type { Session } from '../session.ts';
import { takeTurn } from '../take-turn.ts';

export function check(session: Session, request: CommandOf<'check'>): Promise<CheckReport> {
  return session.enqueue(async ({ context }) => {
    const command = session.opening.copy?.translate(request.command) ?? request.command;
    const own = request.restoreTests ? await changesOf(session) : undefined;
    const restored = own ? restoreTests(own.checkpoints, own.changes, command) : [];
    const { gate } = await session.safeguards();
    const needs = request.network ? 'network' : undefined;
    const aside = { name: 'check', subject: request.command, command, needs, timeout: request.timeout } as const;
    const { passed, output } = await runAside(aside, gate, context);
    return session.workspace.redact({ passed, output, restored });
  });
}

/** Gives the files that have changed since the other agent copied them. If there are any, nothing is applied. */
async function applyPatch(session: Session, ref: string): Promise<string[]> {
  const { checkpoints } = await session.safeguards();
  const { store, workspace } = checkpoints;
  await checkpoints.aroundCommand('adopt', new AbortController().signal);
  const changes = store.getJson<Change[]>(ref);
  if (!changes) throw new Error('The patch has been pruned from the store.');
  const isNewFolder = ({ path, before, after }: Change) =>
    !before && after?.type === 'folder' && checkpoints.look(path)?.type === 'folder';
  const needed = changes.filter((change) => !isNewFolder(change)).map(({ shared: _, ...change }) => change);
  const conflicts = needed.filter(
    ({ path, before }) => !isDirect(resolve(workspace.root, path)) || !same(checkpoints.look(path), before),
  );
  if (conflicts.length) return conflicts.map(({ path }) => path);
  checkpoints.record({ by: 'agent' }, needed, true);
  return applyChanges(store, workspace.root, needed).flatMap(({ path }) =>
    needed.find((change) => change.path === path)?.after ? path : [],
  );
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
