import { bareResult, clip, count, type Event, promptTokens, type Result, textOf } from '@tarn/core';
import { print, printJson, say } from './streams.ts';

export const OUTPUTS = ['text', 'json', 'stream-json'] as const;
export type Output = (typeof OUTPUTS)[number];

const oneLine = (text: string, limit: number) => clip(text.replace(/\s+/g, ' ').trim(), limit);

/** Describes an event on stderr. The answer itself is left for stdout. */
function showProgress(event: Event): void {
  if (event.type === 'reply' && event.blocks.some(({ type }) => type === 'call')) {
    const text = textOf(event.blocks).trim();
    if (text) say(text);
  } else if (event.type === 'tool_call') {
    say(`* ${event.name} ${oneLine(event.subject, 160)}`.trimEnd());
  } else if (event.type === 'tool_result') {
    const cause = event.isError && event.exitCode === undefined ? `: ${oneLine(event.text, 160)}` : '';
    say(`    ${event.headline}${cause}`, event.isError ? 'red' : 'dim');
  } else if (event.type === 'retry') {
    say(
      `Retry ${event.attempt} of ${event.maxRetries} in ${(event.delayMs / 1000).toFixed(1)} s. ${event.reason}`,
      'red',
    );
  } else if (event.type === 'withdrawal') {
    say(`Going on without the earlier ${event.content}. ${event.reason}`, 'red');
  } else if (event.type === 'user' && event.origin === 'tarn') {
    say(`Told the model: ${event.text}`, 'dim');
  }
}

function summary({ steps, usage, costUsd, sessionId }: Result): string {
  const cost = costUsd === null ? 'cost unknown' : `$${costUsd.toFixed(4)}`;
  return `${count(steps, 'step')}, ${promptTokens(usage)} tokens in, ${usage.output} out, ${cost}; session ${sessionId}`;
}

export function createReporter(output: Output) {
  const result = (outcome: Result) => {
    const answered = outcome.status === 'done' || outcome.status === 'blocked';
    if (output !== 'text') printJson(outcome);
    else if (answered) print(outcome.text);
    if (!answered) say(outcome.text, 'red');
    for (const { tool, subject, reason } of outcome.denied)
      say(`Denied ${tool} ${oneLine(subject, 80)}: ${reason}.`, 'red');
    if (output === 'text' && outcome.steps) say(summary(outcome), 'dim');
  };
  return {
    event(event: Event): void {
      if (output !== 'stream-json') showProgress(event);
      else if (event.type !== 'result') printJson(event);
    },
    result,
    failure: (text: string) => result(bareResult('failed', text)),
  };
}
