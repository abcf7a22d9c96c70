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
