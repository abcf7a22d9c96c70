import { EFFORTS, type Effort } from '../protocol/names.ts';
import type { ModelInfo } from './catalog.ts';

/** Several reasoning models do not reason at all unless they are given a level. */
export const DEFAULT_EFFORT: Effort = 'medium';

/** The levels that a model accepts, lowest first. Any level may be tried on a model that Tarn knows nothing about. */
export function effortsOf(info: ModelInfo): Effort[] {
  if (info.reasoning === false) return [];
  return EFFORTS.filter((level) => info.efforts?.includes(level) ?? true);
}

/** The lowest accepted level that is at least `wanted`, or else the highest. A wish to reason never becomes `none`. */
export function nearestEffort(wanted: Effort, accepted: Effort[]): Effort | undefined {
  if (accepted.includes(wanted)) return wanted;
  const reasoningLevels = EFFORTS.filter((level) => level !== 'none' && accepted.includes(level));
  const higher = reasoningLevels.find((level) => EFFORTS.indexOf(level) > EFFORTS.indexOf(wanted));
  return higher ?? reasoningLevels.at(-1);
}

const BUDGETS: Partial<Record<Effort, number>> = { minimal: 1024, low: 2048, medium: 8192 };

/** The tokens to think with, for a model that takes a number in place of a level. */
export const thinkingBudget = (effort: Effort): number => BUDGETS[effort] ?? 16_384;
