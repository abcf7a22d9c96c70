// What a session hands over when its work is done: a patch and a trajectory.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { realPath } from '../base/paths.ts';
import { saveFile } from '../base/save-file.ts';
import { toTrae } from '../journal/export/trae.ts';
import { readRun } from '../journal/sessions.ts';
import type { Checkpoint } from '../journal/timeline.ts';
import type { Patch } from '../protocol/index.ts';
import { Account } from '../workspace/checkpoints/account.ts';
import type { Checkpoints } from '../workspace/checkpoints/checkpoints.ts';
import { makePatch, type PatchInPieces, savePatch } from '../workspace/checkpoints/patch.ts';
import type { Change } from '../workspace/checkpoints/version.ts';
import { withPathsMoved } from '../workspace/copy/moved-paths.ts';
import type { Session } from './session.ts';

/** The agent's steps since this process opened the session, less what has been undone. */
export async function stepsOf(session: Session): Promise<{ checkpoints: Checkpoints; steps: Change[][] }> {
  const { checkpoints } = await session.safeguards();
  await checkpoints.settle();
  const { copy, lastStoredId } = session.opening;
  // No user works in a copy, so what changed there while a job ran is the agent's work too.
  const isWanted = ({ id, by }: Checkpoint) => id > lastStoredId && (by === 'agent' || copy !== undefined);
  return { checkpoints, steps: checkpoints.log.standingSteps(isWanted) };
}

/** `ignoredAmong` picks, from the net changes, paths to leave out as if git ignored them here. */
export async function patchInPieces(
  session: Session,
  ignoredAmong: (changes: Change[]) => string[] = () => [],
): Promise<PatchInPieces> {
  const { checkpoints, steps } = await stepsOf(session);
  const { store } = checkpoints;
  const { copy } = session.opening;
  checkpoints.openStore();
  const alsoIgnored = new Set(ignoredAmong(new Account(steps).byPath));
  const asInProject = (change: Change): Change => ({
    ...change,
    ignored: change.ignored || alsoIgnored.has(change.path) || undefined,
    // The copy was made with its links turned to itself.
    before:
      copy && change.before?.type === 'link' ? withPathsMoved(store, change.before, copy.translateBack) : change.before,
  });
  const account = new Account(steps.map((changes) => changes.map(asInProject)));
  if (copy) account.rewrite(({ after }) => withPathsMoved(store, after, copy.translateBack));
  return makePatch(store, session.workspace, account);
}

export async function patchOf(session: Session): Promise<Patch> {
  const { pieces, ref, key, omitted, changesSource, weakensTests } = await patchInPieces(session);
  return { text: Array.from(pieces, String).join(''), ref, key, omitted, changesSource, weakensTests };
}

export async function writeFiles(session: Session): Promise<void> {
  const { settings, recorder } = session;
  const { options, facts } = session.opening;
  const placeOf = (path: string) => realPath(resolve(options.launchDir ?? '.', path));
  if (options.patchPath) {
    const patch = await patchInPieces(session);
    savePatch(patch, placeOf(options.patchPath));
    for (const { path, reason } of patch.omitted)
      recorder.emit({ type: 'notice', text: `The patch leaves out ${path}, which is ${reason}.` });
  }
  if (options.trajectoryFile && existsSync(facts.path)) {
    const trajectory = toTrae(readRun(settings.data, facts.path));
    saveFile(placeOf(options.trajectoryFile), Buffer.from(`${JSON.stringify(trajectory, null, 2)}\n`));
  }
}
