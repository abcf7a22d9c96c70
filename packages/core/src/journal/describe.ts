// Words that more than one frontend needs.

import { spelledOut } from '../base/printable.ts';
import { oneLine } from '../base/wording.ts';
import type { EventOf, Todo } from '../protocol/index.ts';
import type { Mode } from '../protocol/names.ts';
import { describeHost, describeRule, withoutUsualPort } from '../protocol/rules.ts';

export { describeAttempt, describeVerdict } from './describe-attempts.ts';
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

export const describeTodo = ({ status, text }: Todo): string =>
  `[${{ done: 'x', in_progress: '>', pending: ' ' }[status]}] ${oneLine(text, 200)}`;
