import {
  bareResult,
  count,
  describeCompaction,
  describeStep,
  describeTodo,
  dollars,
  type Event,
  type EventOf,
  oneLine,
  promptTokens,
  type Result,
  Steps,
  stateOf,
  tagsOf,
  textOf,
} from '@tarn/core';
import { print, printJson, say } from './streams.ts';

export const OUTPUTS = ['text', 'json', 'stream-json'] as const;
export type Output = (typeof OUTPUTS)[number];

function showCall(call: EventOf<'tool_call'>): void {
  const indent = 'agent' in call && call.agent !== 'main' ? '  ' : '';
  say(`${indent}* ${call.name} ${oneLine(call.subject, 160)}`.trimEnd());
}

function showResult({ headline, text, isError, exitCode, todos = [] }: EventOf<'tool_result'>): void {
  const cause = isError && exitCode === undefined ? `: ${oneLine(text, 160)}` : '';
  say(`    ${headline}${cause}`, isError ? 'red' : 'dim');
  for (const item of todos) say(`    ${describeTodo(item)}`, 'dim');
}

/** Describes an event on stderr. The answer itself is left for stdout. */
function showProgress(event: Event): void {
  switch (event.type) {
    case 'reply': {
      const text = textOf(event.blocks).trim();
      if (text && event.blocks.some(({ type }) => type === 'call')) say(text);
      return;
    }
    case 'tool_call':
      return showCall(event);
    case 'tool_result':
      return showResult(event);
    case 'retry': {
      const seconds = (event.delayMs / 1000).toFixed(1);
      return say(`Retry ${event.attempt} of ${event.maxRetries} in ${seconds} s. ${event.reason}`, 'red');
    }
    case 'notice':
      return say(event.text, 'dim');
    case 'compaction':
      return say(describeCompaction(event), 'dim');
    case 'withdrawal':
      return say(`Going on without the earlier ${event.content}. ${event.reason}`, 'red');
    case 'user':
      if (event.origin === 'tarn') say(`Told the model: ${event.text}`, 'dim');
  }
}

function summary({ steps, usage, costUsd, sessionId }: Result): string {
  return `${count(steps, 'step')}, ${promptTokens(usage)} tokens in, ${usage.output} out, ${dollars(costUsd)}; session ${sessionId}`;
}

/** Prints what each step did once its calls have ended, and again if a model rewords it. */
function lakeviewPrinter(): (event: Event) => void {
  const steps = new Steps();
  return (event) => {
    if (!('id' in event)) return;
    const step = steps.apply(event);
    const mayEndStep = event.type === 'summary' || event.type === 'tool_result';
    if (!step?.summary || !mayEndStep || event.agent !== 'main' || stateOf(step) === 'running') return;
    const line = `Step ${step.number}  ${tagsOf(step).join(' · ')}  ${describeStep(step)}`;
    say(step.summary.refined ? `${line}: ${step.summary.details}` : line, 'cyan');
  };
}

export function createReporter(output: Output, lakeview = false) {
  const showLakeview = lakeview ? lakeviewPrinter() : undefined;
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
      if (output === 'stream-json') {
        if (event.type !== 'result') printJson(event);
      } else {
        showProgress(event);
        showLakeview?.(event);
      }
    },
    result,
    failure: (text: string) => result(bareResult('failed', text)),
  };
}
