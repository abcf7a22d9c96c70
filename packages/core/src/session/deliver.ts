// What a session hands over when its work is done: a patch and a trajectory.

import { isUtf8 } from 'node:buffer';
import { appendFileSync, existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { realPath } from '../base/paths.ts';
import { saveFile } from '../base/save-file.ts';
import { toTrae } from '../journal/export/trae.ts';
import { readRun } from '../journal/sessions.ts';
import type { Patch } from '../protocol/index.ts';
import { Account } from '../workspace/checkpoints/account.ts';
import type { Checkpoints } from '../workspace/checkpoints/checkpoints.ts';
import { makePatch, type PatchInPieces } from '../workspace/checkpoints/patch.ts';
import type { Store } from '../workspace/checkpoints/store/store.ts';
import type { Change, Version } from '../workspace/checkpoints/version.ts';
import type { Copy } from '../workspace/copy/copy.ts';
import type { Session } from './session.ts';

/** The agent's steps since this process opened the session, less what has been undone. */
export async function stepsOf(session: Session): Promise<{ checkpoints: Checkpoints; steps: Change[][] }> {
  const { checkpoints } = await session.safeguards();
  await checkpoints.settle();
  return { checkpoints, steps: checkpoints.log.agentsSteps(({ id }) => id > session.opening.lastStoredId) };
}

/** A link or a text that names the copy must name the original once it leaves. */
function outsideCopy(store: Store, copy: Copy, version: Version | undefined): Version | undefined {
  if (version?.type === 'link') return { ...version, target: copy.translateBack(version.target) };
  if (version?.type !== 'file') return version;
  const bytes = store.get(version.ref);
  if (!bytes || bytes.includes(0) || !isUtf8(bytes)) return version;
  return { ...version, ref: store.put(Buffer.from(copy.translateBack(bytes.toString()))) };
}

async function patchInPieces(session: Session): Promise<PatchInPieces> {
  const { checkpoints, steps } = await stepsOf(session);
  const { store } = checkpoints;
  const { copy } = session.opening;
  checkpoints.openStore();
  const account = new Account(steps);
  if (copy) account.rewrite(({ after }) => outsideCopy(store, copy, after));
  return makePatch(store, session.workspace, account);
}

export async function patchOf(session: Session): Promise<Patch> {
  const { pieces, ...facts } = await patchInPieces(session);
  return { ...facts, text: Array.from(pieces, String).join('') };
}

export async function writeFiles(session: Session): Promise<void> {
  const { settings, recorder } = session;
  const { options, facts } = session.opening;
  const placeOf = (path: string) => realPath(resolve(options.launchDir ?? '.', path));
  if (options.patchPath) {
    const { pieces, omitted } = await patchInPieces(session);
    const path = placeOf(options.patchPath);
    saveFile(path, Buffer.alloc(0));
    for (const piece of pieces) appendFileSync(path, piece);
    for (const { path, reason } of omitted)
      recorder.emit({ type: 'notice', text: `The patch leaves out ${path}, which is ${reason}.` });
  }
  if (options.trajectoryFile && existsSync(facts.path)) {
    const trajectory = toTrae(readRun(settings.data, facts.path));
    saveFile(placeOf(options.trajectoryFile), Buffer.from(`${JSON.stringify(trajectory, null, 2)}\n`));
  }
}
