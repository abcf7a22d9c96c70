import {
  bareResult,
  count,
  describeCompaction,
  describeStep,
  describeTodo,
  dollars,
  type Event,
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

/** Describes an event on stderr. The answer itself is left for stdout. */
function showProgress(event: Event): void {
  if (event.type === 'reply' && event.blocks.some(({ type }) => type === 'call')) {
    const text = textOf(event.blocks).trim();
    if (text) say(text);
  } else if (event.type === 'tool_call') {
    say(
      `${'agent' in event && event.agent !== 'main' ? '  ' : ''}* ${event.name} ${oneLine(event.subject, 160)}`.trimEnd(),
    );
  } else if (event.type === 'tool_result') {
    const cause = event.isError && event.exitCode === undefined ? `: ${oneLine(event.text, 160)}` : '';
    say(`    ${event.headline}${cause}`, event.isError ? 'red' : 'dim');
    for (const item of event.todos ?? []) say(`    ${describeTodo(item)}`, 'dim');
  } else if (event.type === 'retry') {
    say(
      `Retry ${event.attempt} of ${event.maxRetries} in ${(event.delayMs / 1000).toFixed(1)} s. ${event.reason}`,
      'red',
    );
  } else if (event.type === 'compaction' || event.type === 'notice') {
    say(event.type === 'notice' ? event.text : describeCompaction(event), 'dim');
  } else if (event.type === 'withdrawal') {
    say(`Going on without the earlier ${event.content}. ${event.reason}`, 'red');
  } else if (event.type === 'user' && event.origin === 'tarn') {
    say(`Told the model: ${event.text}`, 'dim');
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
