import { promptTokens, type Usage } from '@tarn/core/views';

export const tokens = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format;
export const percent = new Intl.NumberFormat('en', { style: 'percent' }).format;
export const dateOf = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' }).format;

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 100_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 6e6 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3.6e6).toFixed(1)} h`;
}

export const cacheShare = (usage: Usage): number => usage.cacheRead / (promptTokens(usage) || 1);

export const sum = <T>(items: readonly T[], of: (item: T) => number): number =>
  items.reduce((total, item) => total + of(item), 0);
