// What a session hands over when its work is done: a patch, a trajectory, a verdict.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { realPath } from '../base/paths.ts';
import { saveFile } from '../base/save-file.ts';
import { toTrae } from '../journal/export/trae.ts';
import { readRun } from '../journal/sessions.ts';
import type { Turn } from '../loop/turn.ts';
import type { Answers, CommandOf, Patch } from '../protocol/index.ts';
import { applyChanges, isDirect } from '../workspace/checkpoints/apply.ts';
import { makePatch } from '../workspace/checkpoints/patch.ts';
import { restoreTests } from '../workspace/checkpoints/restore-tests.ts';
import type { Store } from '../workspace/checkpoints/store.ts';
import { netChanges } from '../workspace/checkpoints/undo.ts';
import { type Change, same, type Version } from '../workspace/checkpoints/version.ts';
import type { Copy } from '../workspace/copy/copy.ts';
import type { Session } from './session.ts';

async function changesOf(session: Session) {
  const { recorder, openedAt } = session.parts;
  const { checkpoints } = await session.safeguards();
  await checkpoints.settle();
  const own = recorder.timeline.standing.filter(({ by, id }) => by === 'agent' && id > openedAt);
  return { checkpoints, changes: netChanges(checkpoints.store, own) };
}

/** A link or a text that names the copy must name the original once it leaves. */
function outsideCopy(store: Store, { translateBack }: Copy, version: Version | undefined): Version | undefined {
  if (version?.type === 'link') return { ...version, target: translateBack(version.target) };
  const text = version?.type === 'file' ? store.get(version.ref)?.toString() : undefined;
  if (version?.type !== 'file' || !text || /[\0\ufffd]/.test(text) || translateBack(text) === text) return version;
  return { ...version, ref: store.put(Buffer.from(translateBack(text))) };
}

export async function patchOf(session: Session): Promise<Patch> {
  const { checkpoints, changes } = await changesOf(session);
  const { store } = checkpoints;
  const { workspace, copy } = session.parts;
  const back = (change: Change) => (copy ? { ...change, after: outsideCopy(store, copy, change.after) } : change);
  return makePatch(store, workspace, changes.map(back));
}

export async function writeFiles(session: Session): Promise<void> {
  const { options, info, settings, recorder } = session.parts;
  const save = (path: string, text: string) =>
    saveFile(realPath(resolve(options.launchDir ?? '.', path)), Buffer.from(text));
  if (options.patchPath) {
    const { text, omitted } = await patchOf(session);
    save(options.patchPath, text);
    for (const { path, reason } of omitted)
      recorder.emit({ type: 'notice', text: `The patch leaves out ${path}, which is ${reason}.` });
  }
  if (options.trajectoryFile && existsSync(info.path))
    save(options.trajectoryFile, `${JSON.stringify(toTrae(readRun(settings.data, info.path)), null, 2)}\n`);
}

export async function check(session: Session, turn: Turn, request: CommandOf<'check'>): Promise<Answers['check']> {
  const { workspace, copy } = session.parts;
  const command = copy?.translate(request.command) ?? request.command;
  const own = request.restoreTests && (await changesOf(session));
  const restored = own ? restoreTests(own.checkpoints, own.changes, command) : [];
  const limits = { needs: request.network ? ('network' as const) : undefined, timeout: request.timeout };
  return workspace.redact({
    ...(await (await session.safeguards()).runAside(command, limits, turn.context)),
    restored,
  });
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
