import type { Usage } from './content.ts';

export interface Totals {
  usage: Usage;
  /** Null once any part has an unknown price. */
  costUsd: number | null;
}

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
export const NO_TOTALS: Totals = { usage: NO_USAGE, costUsd: 0 };

export const promptTokens = (usage: Usage): number => usage.input + usage.cacheRead + usage.cacheWrite;

export const addTotals = (a: Totals, b: Totals): Totals => ({
  usage: {
    input: a.usage.input + b.usage.input,
    output: a.usage.output + b.usage.output,
    cacheRead: a.usage.cacheRead + b.usage.cacheRead,
    cacheWrite: a.usage.cacheWrite + b.usage.cacheWrite,
  },
  costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
});
