// Words that more than one frontend needs.

import { spelledOut } from '../base/printable.ts';
import { count, dollars, oneLine } from '../base/wording.ts';
import type { Attempt } from '../protocol/attempt.ts';
import type { EventOf, Todo, UndoReport } from '../protocol/index.ts';

const LISTED = 40;
const DONE = { restore: 'Restored', delete: 'Deleted', recreate: 'Recreated' };

/** What needs the user's attention comes first. */
export function describeUndo(
  { prompt, restored, conflicts, lost, remarks }: UndoReport,
  redo = false,
  preview = false,
): string[] {
  const lines = [
    ...conflicts.map((path) => `Left alone, since some of its changes may be yours: ${path}`),
    ...lost.map(({ path, reason }) => `Cannot restore ${path}: ${reason}`),
    ...remarks,
    ...restored.map(
      ({ action, path, added, removed }) =>
        `${preview ? `Will ${action}` : DONE[action]} ${path}${added + removed ? ` (+${added} -${removed})` : ''}`,
    ),
  ];
  const more = lines.length > LISTED ? [`and ${count(lines.length - LISTED, 'more file')}`] : [];
  return [
    `${redo ? 'Redo' : 'Undo'} "${oneLine(prompt, 60)}"`,
    ...[...lines.slice(0, LISTED), ...more].map((line) => `  ${spelledOut(line)}`),
  ];
}

export const describeAccess = ({ access, subject = '' }: EventOf<'approval_request'>): string =>
  spelledOut(
    access.kind === 'run' ? access.command : 'path' in access ? access.path : `${access.name} ${subject}`.trim(),
  );

export const describeAlways = ({ rules, lasting }: { rules: string[]; lasting: boolean }): string =>
  `${rules.join(', ')} ${lasting ? 'in this project' : 'for this session'}`;

export const describeCompaction = ({ summary, tokensBefore, tokensAfter }: EventOf<'compaction'>): string =>
  `${summary ? 'Summarised the conversation' : 'Dropped old tool output'}: from about ${tokensBefore} tokens to ${tokensAfter}.`;

export const describeAttempt = ({ number, model, state, steps, costUsd, line }: Attempt): string =>
  `${String(number).padStart(2)} ${state.padEnd(10)} ${String(steps).padStart(3)} steps ${dollars(costUsd).padStart(8)}  ${model}  ${oneLine(line, 200)}`;

export const describeTodo = ({ status, text }: Todo): string =>
  `[${{ done: 'x', in_progress: '>', pending: ' ' }[status]}] ${oneLine(text, 200)}`;
