// Objections to what undo could not take back. In the sandbox that is read-only, so a command's words do not matter.
import { dirname } from 'node:path';
import { isUnder } from '../base/paths.ts';
import { statOf } from '../workspace/checkpoints/paths.ts';
import { ignoresFile } from '../workspace/walk.ts';
import { gitCall, has } from './programs.ts';
import type { Objection, Policy } from './verdict.ts';

const overlap = (a: string, b: string) => isUnder(a, b) || isUnder(b, a);

/** Those of the read-only paths that a command would get by asking for these. */
export const guardsLifted = (unkept: string[], asked: string[]): string[] =>
  unkept.filter((guard) => asked.some((path) => overlap(guard, path)));

/** What the user could declare regenerated, so as not to be asked about this path again. */
function regeneratedRule({ workspace }: Policy, guard: string): string | undefined {
  const folder = workspace.display(statOf(guard)?.isDirectory() ? guard : dirname(guard));
  const place = folder !== '.' && ignoresFile(workspace.root, `${folder}/`) ? folder : workspace.display(guard);
  const isPlain = place !== '.' && !/^[/~\s]|(^|\/)\.git(\/|$)|[*?{}()!\\]|\s$/.test(place);
  return isPlain ? `regenerated(${place})` : undefined;
}

/** For a command that asks to write to these paths, which are too large to keep. */
export function judgeWritable(policy: Policy, guards: string[]): Objection[] {
  return guards.map((guard) => ({
    answer: 'ask',
    reason: `${policy.workspace.display(guard)} is too large for undo to keep, so changes to it cannot be taken back`,
    rule: regeneratedRule(policy, guard),
    remedy: 'a higher TARN_UNDO_KEEP_MB or TARN_UNDO_KEEP_FILES keeps more',
  }));
}

export function rewritesRemote(words: string[]): boolean {
  const [verb, ...args] = gitCall(words);
  return verb === 'push' && has(args, /^--(force|delete|mirror|prune)|^-\w*[fd]|^[+:]/);
}

/** With no sandbox: one of the unkept paths that a command's words come near. */
export const firstAtRisk = (unkept: string[], named: string[]): string | undefined => guardsLifted(unkept, named)[0];
