import { type EventOf, spelledOut } from '@tarn/core';
import type { Chat } from './chat.ts';
import { wrap } from './text/rows.ts';
import { BOLD } from './text/style.ts';
import { touch } from './transcript/viewport.ts';

/** The request stands in full in the transcript, where it can be scrolled, and the choice in the dock. */
export async function askApproval(
  chat: Chat,
  { callId, access, reason }: EventOf<'approval_request'>,
  over?: Promise<unknown>,
) {
  const { transcript, viewport } = chat.conversation;
  const item = transcript.calls.get(callId);
  const text = spelledOut(access.kind === 'run' ? access.command : access.path);
  if (item) item.question = (width) => wrap({ text, style: BOLD }, width, { lead: { text: '  ' }, hard: true });
  touch(item);
  viewport.top = undefined;
  chat.pages.length = 0;
  chat.terminal.write('\x07');

  const options = [
    { label: 'Yes', value: 'once' },
    { label: 'No, and say why', value: 'no' },
  ];
  const choice = await chat.ask({ title: 'Allow this?', detail: reason, options, guarded: true }, over);
  const why = choice === 'no' ? await chat.ask({ title: 'What should the model do instead?' }, over) : undefined;
  if (item) Object.assign(item, { question: undefined, started: Date.now() });
  touch(item);
  if (!choice) await chat.agent?.interrupt();
  else await chat.agent?.send({ type: 'approve', callId, allow: choice !== 'no', reason: why }).catch(() => {});
}
