import type { Effort } from '../protocol/names.ts';

const BUDGETS: Partial<Record<Effort, number>> = { minimal: 1024, low: 2048, medium: 8192 };

/** The tokens to think with, for a model that takes a number in place of a level. */
export const thinkingBudget = (effort: Effort): number => BUDGETS[effort] ?? 16_384;
