import { createInterface } from 'node:readline/promises';
import { type Agent, type EventOf, spelledOut } from '@tarn/core';
import { say } from './streams.ts';

export async function askOnTerminal(
  agent: Agent,
  { callId, access, reason }: EventOf<'approval_request'>,
): Promise<void> {
  const what = access.kind === 'run' ? access.command : access.path;
  say(`${reason}\n  ${spelledOut(what)}`);
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const closed = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
  const answer = (await Promise.race([lines.question('Allow? (y, n, or a reason to refuse) '), closed])).trim();
  lines.close();
  const allow = /^y(es)?$/i.test(answer);
  await agent
    .send({ type: 'approve', callId, allow, reason: /^no?$/i.test(answer) ? undefined : answer })
    .catch(() => {});
}
