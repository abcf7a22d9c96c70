// What a session hands over when its work is done: a patch and a trajectory.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { realPath } from '../base/paths.ts';
import { saveFile } from '../base/save-file.ts';
import { toTrae } from '../journal/export/trae.ts';
import { readRun } from '../journal/sessions.ts';
import type { Patch } from '../protocol/index.ts';
import { makePatch } from '../workspace/checkpoints/patch.ts';
import type { Store } from '../workspace/checkpoints/store.ts';
import { netChanges } from '../workspace/checkpoints/undo.ts';
import type { Change, Version } from '../workspace/checkpoints/version.ts';
import type { Copy } from '../workspace/copy/copy.ts';
import type { Session } from './session.ts';

export async function changesOf(session: Session) {
  const { recorder, opening } = session;
  const { checkpoints } = await session.safeguards();
  await checkpoints.settle();
  const own = recorder.timeline.standing.filter(({ by, id }) => by === 'agent' && id > opening.lastStoredId);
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
  const { workspace } = session;
  const { copy } = session.opening;
  const back = (change: Change) => (copy ? { ...change, after: outsideCopy(store, copy, change.after) } : change);
  return makePatch(store, workspace, changes.map(back));
}

export async function writeFiles(session: Session): Promise<void> {
  const { settings, recorder } = session;
  const { options, facts } = session.opening;
  const save = (path: string, text: string) =>
    saveFile(realPath(resolve(options.launchDir ?? '.', path)), Buffer.from(text));
  if (options.patchPath) {
    const { text, omitted } = await patchOf(session);
    save(options.patchPath, text);
    for (const { path, reason } of omitted)
      recorder.emit({ type: 'notice', text: `The patch leaves out ${path}, which is ${reason}.` });
  }
  if (options.trajectoryFile && existsSync(facts.path))
    save(options.trajectoryFile, `${JSON.stringify(toTrae(readRun(settings.data, facts.path)), null, 2)}\n`);
}
