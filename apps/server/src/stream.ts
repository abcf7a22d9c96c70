import { type Event, endsTurn } from '@tarn/core';
import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import type { Conversation } from './conversation.ts';
import type { State } from './feed.ts';

/**
 * Sends `first`, and then the conversation's events until its turn ends, as server-sent events.
 * A stream that begins with the state repeats it, without entries, whenever a question closes.
 */
export function streamTurn(c: Context, first: (Event | State)[], conversation: Conversation): Response {
  return streamSSE(c, async (stream) => {
    let written = Promise.resolve();
    const send = (message: Event | State) => {
      const data = JSON.stringify(message);
      written = written.then(() => stream.writeSSE({ data }));
    };
    first.forEach(send);
    if (conversation.activity.running)
      await new Promise<void>((resolve) => {
        const leave = () => {
          conversation.off('event', watch);
          resolve();
        };
        const watch = (event: Event) => {
          send(event);
          if (event.type === 'approval_answered' && first[0]?.type === 'state') send(conversation.snapshot());
          if (endsTurn(event)) leave();
        };
        conversation.on('event', watch);
        stream.onAbort(leave);
      });
    await written;
  });
}
