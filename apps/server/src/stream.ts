import type { Event } from '@tarn/core';
import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import type { Conversation } from './conversation.ts';
import { endsTurn, type State } from './feed.ts';

/** Sends `first`, and then the conversation's messages until its turn ends, as server-sent events. */
export function streamTurn(
  c: Context,
  first: (Event | State)[],
  conversation: Conversation | undefined,
  wanted: (message: Event | State) => boolean = () => true,
): Response {
  return streamSSE(c, async (stream) => {
    let written = Promise.resolve();
    const send = (message: Event | State) => {
      const data = JSON.stringify(message);
      written = written.then(() => stream.writeSSE({ data }));
    };
    first.forEach(send);
    if (conversation?.activity.running)
      await new Promise<void>((resolve) => {
        const leave = () => {
          conversation.watchers.delete(watch);
          resolve();
        };
        const watch = (message: Event | State) => {
          if (wanted(message)) send(message);
          if (endsTurn(message)) leave();
        };
        conversation.watchers.add(watch);
        stream.onAbort(leave);
      });
    await written;
  });
}
