import { type Agent, describeAccess, describeAlways, type EventOf, spelledOut } from '@tarn/core';
import { askLine } from './question.ts';
import { say } from './streams.ts';

/** Calls that run together can ask together, and there is only one keyboard. */
let previous: Promise<unknown> = Promise.resolve();

export function askOnTerminal(agent: Agent, request: EventOf<'approval_request'>): void {
  const { callId, reason, change, always } = request;
  previous = previous.then(async () => {
    say(
      [`  ${describeAccess(request)}`, change && spelledOut(change.diff), `This needs approval: ${reason}.`]
        .filter(Boolean)
        .join('\n'),
    );
    const answer = await askLine(
      `Allow? (y, ${always ? `a to allow ${spelledOut(describeAlways(always))}, ` : ''}n, or a reason to refuse) `,
    );
    const [allow, remember] = [/^y(es)?$/i.test(answer), Boolean(always) && /^a(lways)?$/i.test(answer)];
    await agent
      .send({
        type: 'approve',
        callId,
        allow: allow || remember,
        always: remember,
        reason: /^no?$/i.test(answer) ? undefined : answer,
      })
      .catch(() => {});
  });
}
