import type { Step } from '@tarn/core';
import { type DiffLine, signedText } from '@tarn/core/diffs';
import type { Chat } from '../chat.ts';

/** The latest step that made this very line's change, or else the latest that changed the file. */
export async function findAuthor(chat: Chat, path: string, line: DiffLine | undefined): Promise<Step | undefined> {
  const { all, timeline } = chat.view.past.steps;
  const madeCall = (step: Step, callId: string): boolean =>
    step.calls.some(({ call, steps }) => call.id === callId || steps?.all.some((inner) => madeCall(inner, callId)));
  let latest: Step | undefined;
  for (const { callId, files, count } of timeline.standing.toReversed()) {
    // A checkpoint names only the first of very many files.
    const mayHaveChangedIt = count > files.length || files.some((file) => file.path === path);
    if (!callId || !mayHaveChangedIt) continue;
    const [change] = await chat.send({ type: 'diff', callId, paths: [path], whole: true });
    const step = change && all.findLast((each) => madeCall(each, callId));
    if (!step) continue;
    if (!line || change.diff.split('\n').includes(signedText(line))) return step;
    latest ??= step;
  }
  return latest;
}
