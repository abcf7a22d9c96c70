import { promptTokens, type Usage } from '@tarn/core/views';

export { duration, tokens } from '@tarn/core/views';
export const percent = new Intl.NumberFormat('en', { style: 'percent' }).format;
export const dateOf = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' }).format;

export const cacheShare = (usage: Usage): number => usage.cacheRead / (promptTokens(usage) || 1);

export const sum = <T>(items: readonly T[], of: (item: T) => number): number =>
  items.reduce((total, item) => total + of(item), 0);
