// What a session hands over when its work is done: a patch, a trajectory, a verdict.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { applyChanges, isDirect } from '../checkpoints/apply.ts';
import { makePatch } from '../checkpoints/patch.ts';
import { netChanges } from '../checkpoints/undo.ts';
import { type Change, same } from '../checkpoints/version.ts';
import { toTrae } from '../export/trae.ts';
import { saveFile } from '../files/save.ts';
import { realPath } from '../files/workspace.ts';
import { currentBranch } from '../journal/branch.ts';
import { readJournal } from '../journal/read.ts';
import { TEST_PATH } from '../lakeview/derive.ts';
import type { Answers, CommandOf, Patch } from '../protocol/index.ts';
import type { Session } from './session.ts';
import type { Turn } from './turn.ts';

async function changesOf(session: Session) {
  const { recorder, openedAt } = session.parts;
  const { checkpoints } = await session.safeguards();
  await checkpoints.settle();
  const own = recorder.timeline.standing.filter(({ by, id }) => by === 'agent' && id > openedAt);
  return { checkpoints, changes: netChanges(checkpoints.store, own) };
}

export async function patchOf(session: Session): Promise<Patch> {
  const { checkpoints, changes } = await changesOf(session);
  return makePatch(checkpoints.store, session.parts.info.cwd, changes);
}

export async function writeFiles(session: Session): Promise<void> {
  const { options, info } = session.parts;
  const save = (path: string, text: string) =>
    saveFile(realPath(resolve(options.launchDir ?? '.', path)), Buffer.from(text));
  if (options.patchPath) save(options.patchPath, (await patchOf(session)).text);
  if (options.trajectoryFile && existsSync(info.path))
    save(options.trajectoryFile, `${JSON.stringify(toTrae(currentBranch(readJournal(info.path).entries)), null, 2)}\n`);
}

export async function check(
  session: Session,
  turn: Turn,
  { command, network, restoreTests, timeout }: CommandOf<'check'>,
): Promise<Answers['check']> {
  const { workspace } = session.parts;
  if (restoreTests) {
    const { checkpoints, changes } = await changesOf(session);
    const { store } = checkpoints;
    // What decides how tests run counts too: a script that the command names, a new conftest.py, npm's scripts.
    const words = command.split(/[\s;&|'"]+/).map((word) => word.replace(/^\.\//, ''));
    const judges = ({ path, before }: Change) =>
      before
        ? TEST_PATH.test(path) || (words.includes(path) && /\.(ba)?sh$/.test(path))
        : /conftest|\.config\.|\.ini$/.test(path) && TEST_PATH.test(path);
    const undoing = changes
      .filter(judges)
      .map(({ path, before }) => ({ path, before: checkpoints.look(path), after: before }));
    for (const { path, before, after } of changes.filter((change) => /(^|\/)package\.json$/.test(change.path))) {
      if (before?.type !== 'file' || after?.type !== 'file') continue;
      const [old, next] = [before, after].map(({ ref }) => new TextDecoder().decode(store.get(ref)));
      const merged = await Promise.resolve()
        .then(() => JSON.stringify({ ...JSON.parse(next ?? ''), scripts: JSON.parse(old ?? '').scripts }))
        .catch(() => next ?? '');
      undoing.push({ path, before: after, after: { ...after, ref: store.put(Buffer.from(merged)) } });
    }
    applyChanges(
      store,
      workspace.root,
      undoing.filter(({ path }) => !path.startsWith('/')),
    );
  }
  return workspace.redact(
    await (await session.safeguards()).runAside(
      command,
      { needs: network ? 'network' : undefined, timeout },
      turn.context,
    ),
  );
}

/** Gives the files that have changed since the other agent copied them. If there are any, nothing is applied. */
export async function adopt(session: Session, ref: string): Promise<string[]> {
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
