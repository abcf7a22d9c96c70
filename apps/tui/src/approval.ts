import { describeAccess, describeAlways, type EventOf, spelledOut } from '@tarn/core';
import type { Chat } from './chat.ts';
import { diffRows } from './text/diff.ts';
import { wrap } from './text/rows.ts';
import { BOLD } from './text/style.ts';
import { touch } from './transcript/viewport.ts';

/** The request stands in full in the transcript, where it can be scrolled, and the choice in the dock. */
export async function askApproval(chat: Chat, request: EventOf<'approval_request'>): Promise<void> {
  const { callId, name, reason, change, always } = request;
  const { transcript, viewport } = chat.conversation;
  const item = transcript.calls.get(callId);
  const text = describeAccess(request);
  const question = (width: number) => [
    ...wrap({ text, style: BOLD }, width, { lead: { text: '  ' }, hard: true }),
    ...diffRows(spelledOut(change?.diff.replaceAll('\r\n', '\n') ?? ''), width),
  ];
  if (item) item.question = question;
  touch(item);
  viewport.top = undefined;
  chat.pages.length = 0;
  chat.terminal.write('\x07');

  const options = [
    { label: 'Yes', value: 'once' },
    ...(always ? [{ label: `Yes, and always allow ${describeAlways(always)}`, value: 'always' }] : []),
    { label: 'No, and say why', value: 'no' },
  ];
  const lines = question(chat.display.area.width).length;
  const scroll = lines > chat.display.area.height - 6 ? ` It takes ${lines} lines: pgup shows them all.` : '';
  const choice = await chat.ask({
    title: `Allow ${name}: ${text.split('\n')[0]?.slice(0, 60)}?`,
    detail: `${spelledOut(reason)}.${scroll}`,
    options,
    guarded: true,
  });
  const why = choice === 'no' ? await chat.ask({ title: 'What should the model do instead?' }) : undefined;
  if (item) Object.assign(item, { question: undefined, started: Date.now() });
  touch(item);
  const answer = { type: 'approve', callId, allow: choice !== 'no', always: choice === 'always', reason: why } as const;
  await chat.send(choice ? answer : { type: 'interrupt' }).catch(() => {});
}

/** Read-only mode is also plan mode. A user who types on is not held up by the offer. */
export async function offerPlan(chat: Chat): Promise<void> {
  const options = [
    { label: 'Not yet: keep planning', value: undefined },
    { label: 'Yes, in auto mode', value: 'auto' as const },
    { label: 'Yes, asking before each change', value: 'ask' as const },
  ];
  const mode = await chat.ask({ title: 'Carry out this plan?', options, guarded: true, optional: true });
  if (!mode) return;
  await chat.setMode(mode);
  await chat.submit('Carry out the plan.');
}
