// Words that more than one frontend needs.

import { spelledOut } from '../base/printable.ts';
import { dollars, oneLine } from '../base/wording.ts';
import type { AttemptProgress, EventOf, Todo } from '../protocol/index.ts';
import type { Mode } from '../protocol/names.ts';
import { describeHost, describeRule, withoutUsualPort } from '../protocol/rules.ts';

export { describeUndo } from './describe-undo.ts';

export const MODE_SUMMARIES: Record<Mode, string> = {
  'read-only': 'looks and plans; changes nothing',
  ask: 'asks before edits and commands',
  auto: 'works freely in the workspace and the sandbox',
  full: 'does anything, with no sandbox',
};

function accessInWords({ access, kind, subject = '' }: EventOf<'approval_request'>): string {
  if (access.kind === 'run') return access.command;
  if ('path' in access) return access.path;
  const isConnection = access.kind === 'host' && kind === 'run';
  if (isConnection) return `connect to ${describeHost(withoutUsualPort(access))}\n${subject}`;
  return `${access.name} ${subject}`.trim();
}

/** What a question is about. Its first line can serve as a title. */
export const describeAccess = (question: EventOf<'approval_request'>): string => spelledOut(accessInWords(question));

/** Words that can follow "always allow". */
export const describeAlways = ({ rules, lasting }: { rules: string[]; lasting: boolean }): string =>
  `${rules.map(describeRule).join(' and ')} ${lasting ? 'in this project' : 'for this session'}`;

export const describeCompaction = ({ summary, tokensBefore, tokensAfter }: EventOf<'compaction'>): string =>
  `${summary ? 'Summarised the conversation' : 'Dropped old tool output'}: from about ${tokensBefore} tokens to ${tokensAfter}.`;

/** One row of a table of attempts. */
export function describeAttempt(attempt: AttemptProgress): string {
  const number = String(attempt.number).padStart(2);
  const steps = `${String(attempt.steps).padStart(3)} steps`;
  const cost = dollars(attempt.costUsd).padStart(8);
  return `${number} ${attempt.state.padEnd(10)} ${steps} ${cost}  ${attempt.model}  ${oneLine(attempt.line, 200)}`;
}

export const describeTodo = ({ status, text }: Todo): string =>
  `[${{ done: 'x', in_progress: '>', pending: ' ' }[status]}] ${oneLine(text, 200)}`;
