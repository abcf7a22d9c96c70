import { listPaths } from '../../journal/describe-attempts.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { AttemptsVerdict, CheckRun } from '../../protocol/index.ts';
import { runAside } from '../run-aside.ts';
import { applyPatch, planApplication } from './apply-patch.ts';
import type { Candidate } from './candidate.ts';
import { asCheckRun } from './check-in-copy.ts';
import { changedTestsOf } from './rank.ts';
import type { Run } from './run.ts';
import { takeOverSteps } from './take-over-steps.ts';

function whatStaysBehind({ leftBehind, movedRefs, changesManifest }: Candidate): string[] {
  const remarks: string[] = [];
  if (leftBehind.length) remarks.push(`Not brought back from its copy: ${listPaths(leftBehind)}.`);
  if (movedRefs.length) {
    remarks.push(`Its work in git (${listPaths(movedRefs)}) stayed in its copy. The files are here, uncommitted.`);
  }
  if (changesManifest) remarks.push('What it installed stayed in its copy: you may need to install again.');
  return remarks;
}

/** What the check writes belongs to the turn, so that undo takes that back too. Undefined if it is interrupted. */
async function checkInProject({ session, request, signal }: Run, command: string): Promise<CheckRun | undefined> {
  const { checkpoints, gate } = await session.safeguards();
  const recordChanges = await checkpoints.aroundCommand('check', signal);
  try {
    const check = { name: 'check', subject: command, command, timeout: request.checkTimeout } as const;
    const checked = await runAside(check, gate, { shell: session.shell, signal });
    return signal.aborted ? undefined : asCheckRun(checked, session.opening.redact);
  } catch (error) {
    return { passed: false, output: messageOf(error) };
  } finally {
    await recordChanges();
  }
}

/** Applies the winner's patch to the user's folder, takes over its steps, and runs the check there. */
export async function bringBack(run: Run, winner: Candidate): Promise<Partial<AttemptsVerdict>> {
  const { checkpoints } = await run.session.safeguards();
  const { changes, conflicts } = await planApplication(checkpoints, winner.changes);
  if (conflicts.length) return { conflicts };
  run.signal.throwIfAborted();
  takeOverSteps(run, winner);
  applyPatch(checkpoints, changes);

  const { verify } = run.request;
  const check = verify ? await checkInProject(run, verify) : undefined;
  const remarks = whatStaysBehind(winner);
  if (verify && !check) remarks.push('The check in your folder was stopped before it ended.');
  return { applied: true, changedTests: changedTestsOf(run.board, winner), remarks, check };
}
