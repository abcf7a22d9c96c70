import { promptTokens, type Usage } from '@tarn/core/views';

export { duration, tokens } from '@tarn/core/views';
export const percent = (share: number): string => `${Math.round(100 * share)}%`;
export const dateOf = (time: number): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const cacheShare = (usage: Usage): number => usage.cacheRead / (promptTokens(usage) || 1);

export const sum = <T>(items: readonly T[], of: (item: T) => number): number =>
  items.reduce((total, item) => total + of(item), 0);
