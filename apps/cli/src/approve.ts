import { type Agent, describeAccess, describeAlways, type EventOf, spelledOut } from '@tarn/core';
import { askLine } from './question.ts';
import { say } from './streams.ts';

type Request = EventOf<'approval_request'>;

/** Calls that run together can ask together, and there is only one keyboard. */
let previous: Promise<unknown> = Promise.resolve();

async function ask(agent: Agent, request: Request, closed: AbortSignal): Promise<void> {
  const { callId, reason, change, always } = request;
  if (closed.aborted) return;
  say(describeAccess(request).replace(/^/gm, '  '));
  if (change) say(spelledOut(change.diff));
  say(`This needs approval: ${reason}.`);
  const offer = always ? `a to always allow ${spelledOut(describeAlways(always))}, ` : '';
  const answer = await askLine(`Allow? (y, ${offer}n, or a reason to refuse) `, closed);
  if (closed.aborted) return say('\nThe question is closed.');

  const remember = Boolean(always) && /^a(lways)?$/i.test(answer);
  const allow = remember || /^y(es)?$/i.test(answer);
  const why = /^no?$/i.test(answer) ? undefined : answer;
  await agent.send({ type: 'approve', callId, allow, always: remember, reason: why }).catch(() => {});
}

/** `closed` aborts when the question needs no answer any more, as when the job that asked has ended. */
export function askOnTerminal(agent: Agent, request: Request, closed: AbortSignal): void {
  previous = previous.then(() => ask(agent, request, closed));
}
