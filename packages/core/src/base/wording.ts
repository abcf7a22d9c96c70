export const count = (n: number, one: string, many = `${one}s`): string => `${n} ${n === 1 ? one : many}`;

/** At most `limit` code units and an ellipsis, never half a surrogate pair. */
export const clip = (text: string, limit: number): string =>
  text.length <= limit ? text : `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, '')}…`;

export const megabytes = (bytes: number): string => `${+(bytes / 2 ** 20).toFixed(1)} MB`;

export const oneLine = (text: string, limit: number): string =>
  clip(
    text
      .slice(0, 4 * limit)
      .replace(/\s+/g, ' ')
      .trim(),
    limit,
  );

export const dollars = (usd: number | null): string =>
  usd === null ? 'cost unknown' : `$${usd.toFixed(usd && usd < 0.1 ? 4 : 2)}`;

export const duration = (ms: number): string => {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60_000)} m ${Math.floor(ms / 1000) % 60} s`;
};

export const tokens = (n: number): string =>
  n < 1000 ? `${Math.round(n)}` : n < 1e6 ? `${+(n / 1e3).toFixed(1)}k` : `${+(n / 1e6).toFixed(2)}M`;
export const percent = (part: number, whole: number): string => `${whole ? Math.round((100 * part) / whole) : 0}%`;
