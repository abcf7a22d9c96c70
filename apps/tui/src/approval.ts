import { describeAccess, describeAlways, type EventOf, oneLine, spelledOut } from '@tarn/core';
import type { Chat } from './chat.ts';
import type { Display } from './display.ts';
import { diffRows } from './text/diff.ts';
import { BLANK, wrap } from './text/rows.ts';
import { BOLD } from './text/style.ts';

type Request = EventOf<'approval_request'>;

/** The request stands in full in the transcript, where it can be scrolled, and the choice in the dock. */
export async function askApproval(chat: Chat, display: Display, request: Request, closed: AbortSignal): Promise<void> {
  if (closed.aborted) return;
  const { callId, name, reason, change, always } = request;
  const { transcript, viewport } = chat.conversation;
  const item = transcript.calls.get(callId);
  const text = describeAccess(request);
  const question = (width: number) => [
    ...wrap({ text, style: BOLD }, width, { lead: { text: '  ' }, hard: true }),
    ...diffRows(spelledOut(change?.diff.replaceAll('\r\n', '\n') ?? ''), width),
  ];
  // A job's question has no call to stand under.
  if (item) item.showQuestion(question);
  else if (request.origin === 'job') chat.show({ text, draw: (width) => [BLANK, ...question(width)] });
  viewport.top = undefined;
  chat.pages.length = 0;
  chat.terminal.write('\x07');

  const options = [
    { label: 'Yes', value: 'once' },
    ...(always ? [{ label: `Yes, and always allow ${describeAlways(always)}`, value: 'always' }] : []),
    { label: 'No, and say why', value: 'no' },
  ];
  const lines = question(display.area.width).length;
  const scroll = lines > display.area.height - 6 ? ` It takes ${lines} lines: pgup shows them all.` : '';
  const title = `Allow ${name}: ${oneLine(text.split('\n')[0] ?? '', 60)}?`;
  const choice = await chat.ask({ title, detail: `${spelledOut(reason)}.${scroll}`, options, guarded: true }, closed);
  const why = choice === 'no' ? await chat.ask({ title: 'What should the model do instead?' }, closed) : undefined;
  item?.hideQuestion(question);
  if (closed.aborted) return;

  // Backing out interrupts the turn. The question is refused as well, since an attachment's or a job's needs no turn.
  if (!choice) chat.interrupt();
  const allow = choice === 'once' || choice === 'always';
  await chat.send({ type: 'approve', callId, allow, always: choice === 'always', reason: why }).catch(() => {});
}
