import { distance } from 'fastest-levenshtein';
import { numbered } from '../read/lines.ts';
import { toText } from './bytes.ts';

const SHOWN_LINES = 30;
const SHORT_FILE_CHARS = 3000;
const UNLIKE = 'Nothing in the file is like it.';
const CANDIDATES = 50;
const wordsOf = (text: string) => text.match(/\w+/g) ?? [];
const squeeze = (text: string) => text.replace(/\s+/g, '').slice(0, 2000);

/** Tells the model which lines of the file come closest to what it looked for. */
export function nearestLines(bytes: string, old: string): string {
  if (!bytes) return 'The file is empty.';
  const lines = bytes.split(/\r?\n/);
  const length = Math.min(old.trim().split('\n').length, lines.length);
  // Shared words pick a few windows in linear time; edit distance, which is quadratic, picks among them.
  const wanted = new Set(wordsOf(old));
  const sums = [0];
  for (const line of lines) {
    const shared = wordsOf(line).reduce((sum, word) => sum + (wanted.has(word) ? word.length : -0.1), 0);
    sums.push((sums.at(-1) ?? 0) + shared);
  }
  const score = (start: number) => (sums[start + length] ?? 0) - (sums[start] ?? 0);
  const starts = Array.from({ length: lines.length - length + 1 }, (_, start) => start);
  const target = squeeze(old);
  const [best] = starts
    .sort((a, b) => score(b) - score(a))
    .slice(0, CANDIDATES)
    .map((start) => ({ start, cost: distance(target, squeeze(lines.slice(start, start + length).join(''))) }))
    .sort((a, b) => a.cost - b.cost);
  if (!best || best.cost > 0.7 * target.length) {
    if (lines.length > SHOWN_LINES || bytes.length > SHORT_FILE_CHARS) return `${UNLIKE} Read the file again.`;
    return `${UNLIKE} It is:\n${numbered(toText(bytes).trimEnd().split(/\r?\n/), 1)}`;
  }

  const first = Math.max(0, best.start - 1);
  const shown = lines.slice(first, Math.min(best.start + length + 1, first + SHOWN_LINES)).map(toText);
  const hint = best.cost === 0 ? ' (they differ from it only in whitespace; check tabs against spaces)' : '';
  return `The nearest lines are${hint}:\n${numbered(shown, first + 1)}`;
}
