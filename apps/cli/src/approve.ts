import { createInterface } from 'node:readline/promises';
import type { Agent, EventOf } from '@tarn/core';
import { say } from './streams.ts';

export async function askOnTerminal(
  agent: Agent,
  { callId, access, reason }: EventOf<'approval_request'>,
): Promise<void> {
  const what = access.kind === 'run' ? access.command : access.path;
  // Control characters are spelled out, since dropping them would show something other than what runs.
  say(`${reason}\n  ${what.replace(/[^\P{C}\n\t]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`)}`);
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const closed = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
  const answer = (await Promise.race([lines.question('Allow? (y, n, or a reason to refuse) '), closed])).trim();
  lines.close();
  const allow = /^y(es)?$/i.test(answer);
  await agent
    .send({ type: 'approve', callId, allow, reason: /^no?$/i.test(answer) ? undefined : answer })
    .catch(() => {});
}
