import { describeAccess, describeAlways, type EventOf, oneLine, spelledOut } from '@tarn/core';
import type { Chat } from './chat.ts';
import type { Display } from './display.tsx';
import { requestItem } from './transcript/items.tsx';

type Request = EventOf<'approval_request'>;

/** The request stands in full in the transcript, where it can be scrolled, and the choice in the dock. */
export async function askApproval(chat: Chat, display: Display, request: Request, closed: AbortSignal): Promise<void> {
  if (closed.aborted) return;
  const { callId, name, reason, change, always } = request;
  const { transcript, viewport } = chat.conversation;
  const item = transcript.calls.get(callId);
  const text = describeAccess(request);
  const inFull = { text, change };
  // A job's question has no call to stand under.
  if (item) item.update({ request: inFull });
  else if (request.origin === 'job') chat.show(requestItem(inFull));
  viewport.top = undefined;
  chat.pages.length = 0;
  chat.terminal.write('\x07');

  const options = [
    { label: 'Yes', value: 'once' },
    ...(always ? [{ label: `Yes, and always allow ${describeAlways(always)}`, value: 'always' }] : []),
    { label: 'No, and say why', value: 'no' },
  ];
  const { width, height } = display.areas.body;
  const lines = requestItem(inFull).draw(width, true).length - 1;
  const scroll = lines > height - 6 ? ` It takes ${lines} lines: pgup shows them all.` : '';
  const title = `Allow ${name}: ${oneLine(text.split('\n')[0] ?? '', 60)}?`;
  const choice = await chat.ask({ title, detail: `${spelledOut(reason)}.${scroll}`, options, guarded: true }, closed);
  const why = choice === 'no' ? await chat.ask({ title: 'What should the model do instead?' }, closed) : undefined;
  item?.closeRequest(inFull);
  if (closed.aborted) return;

  // Backing out interrupts the turn. The question is refused as well, since an attachment's or a job's needs no turn.
  if (!choice) chat.interrupt();
  const allow = choice === 'once' || choice === 'always';
  await chat.send({ type: 'approve', callId, allow, always: choice === 'always', reason: why }).catch(() => {});
}
