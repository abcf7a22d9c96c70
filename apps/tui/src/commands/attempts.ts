import { describeAttempt } from '@tarn/core';
import { type Attempt, runAttempts } from '@tarn/core/attempts';
import type { Chat } from '../chat.ts';
import { BLANK, line } from '../text/rows.ts';
import { BOLD, DIM, GREEN, mix } from '../text/style.ts';
import { markdownItem } from '../transcript/prose.ts';
import { type Item, touch } from '../transcript/viewport.ts';

const STYLES: Partial<Record<Attempt['state'], string>> = {
  running: '',
  verifying: '',
  passed: GREEN,
  chosen: mix(BOLD, GREEN),
};

export async function attempts(chat: Chat, typed: string): Promise<void> {
  const [, number = '3', rest] = /^(?:(\d+)(?:\s+|$))?(.*)$/s.exec(typed) ?? [];
  const task = rest || (await chat.ask({ title: 'The task', detail: 'The attempts do not see this conversation.' }));
  const verify =
    task &&
    (await chat.ask({ title: 'A command that a right attempt passes', detail: 'Such as npm test. It may be empty.' }));
  if (!task || verify === undefined || !chat.agent) return;
  let all: Attempt[] = [];
  const table: Item = {
    draw: (width) => [
      BLANK,
      ...all.map((attempt) => line([{ text: describeAttempt(attempt), style: STYLES[attempt.state] ?? DIM }], width)),
    ],
  };
  const stopping = new AbortController();
  chat.onInterrupt = () => stopping.abort();
  chat.show(table);
  chat.label('Attempting');
  const { provider, model } = chat.agent.info;
  // An address or key from a flag belongs to the provider that it was given for.
  const foreign = provider === chat.firstProvider ? {} : { baseUrl: undefined, apiKey: undefined };
  const plan = { task, attempts: Math.max(1, Number(number)), verify: verify || undefined, signal: stopping.signal };
  const result = await runAttempts(
    chat.agent,
    { ...chat.options, ...foreign, provider, model, profile: 'trae' },
    plan,
    (latest) => {
      all = latest;
      touch(table);
      chat.display.refresh();
    },
  );
  if (result.status === 'done') chat.show(markdownItem(`${result.text}\n\n/undo takes it back.`));
}
