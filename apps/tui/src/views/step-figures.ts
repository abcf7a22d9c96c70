import { dollars, duration, durationOf, percent, promptTokens, type Step, tokens } from '@tarn/core';

export type Figures = Record<'input' | 'output' | 'cache' | 'cost' | 'time', string>;

export function figuresOf(step: Step): Figures {
  const { usage, costUsd } = step.reply;
  return {
    input: tokens(promptTokens(usage)),
    output: tokens(usage.output),
    cache: percent(usage.cacheRead, promptTokens(usage)),
    cost: costUsd === null ? '?' : dollars(costUsd),
    time: duration(durationOf(step)),
  };
}
