import { distance } from 'fastest-levenshtein';
import { numbered } from '../read/lines.ts';
import { toText } from './bytes.ts';

const SHOWN_LINES = 30;
const SHORT_FILE_CHARS = 3000;
const UNLIKE = 'Nothing in the file is like it.';
const CANDIDATES = 50;
const COMPARED_CHARS = 2000;
/** Lines in which more than this share of the characters would have to change are not alike. */
const MOST_DIFFERENCE = 0.7;
/** What a word that was not looked for takes from a line's score. One that was adds its length. */
const STRAY_WORD_PENALTY = 0.1;

const wordsOf = (text: string) => text.match(/\w+/g) ?? [];
const withoutBlanks = (text: string) => text.replace(/\s+/g, '').slice(0, COMPARED_CHARS);

/** Where the runs of `length` lines start that share the most words with the text. It takes about linear time. */
function likeliestStarts(lines: string[], length: number, text: string): number[] {
  const wanted = new Set(wordsOf(text));
  const scoreOfWord = (word: string) => (wanted.has(word) ? word.length : -STRAY_WORD_PENALTY);
  const totalBefore = [0];
  for (const line of lines) {
    const score = wordsOf(line).reduce((sum, word) => sum + scoreOfWord(word), 0);
    totalBefore.push((totalBefore.at(-1) ?? 0) + score);
  }
  const scoreFrom = (start: number) => (totalBefore[start + length] ?? 0) - (totalBefore[start] ?? 0);
  const starts = Array.from({ length: lines.length - length + 1 }, (_, start) => start);
  return starts.sort((a, b) => scoreFrom(b) - scoreFrom(a)).slice(0, CANDIDATES);
}

/** Tells the model which lines of the file come closest to what it looked for. */
export function nearestLines(bytes: string, old: string): string {
  if (!bytes) return 'The file is empty.';
  const lines = bytes.split(/\r?\n/);
  const length = Math.min(old.trim().split('\n').length, lines.length);
  const target = withoutBlanks(old);
  // Edit distance takes quadratic time, so it only picks among a few candidates.
  const differenceAt = (start: number) => distance(target, withoutBlanks(lines.slice(start, start + length).join('')));
  const [best] = likeliestStarts(lines, length, old)
    .map((start) => ({ start, difference: differenceAt(start) }))
    .sort((a, b) => a.difference - b.difference);
  if (!best || best.difference > MOST_DIFFERENCE * target.length) {
    if (lines.length > SHOWN_LINES || bytes.length > SHORT_FILE_CHARS) return `${UNLIKE} Read the file again.`;
    return `${UNLIKE} It is:\n${numbered(toText(bytes).trimEnd().split(/\r?\n/), 1)}`;
  }

  const first = Math.max(0, best.start - 1);
  const end = Math.min(best.start + length + 1, first + SHOWN_LINES);
  const hint = best.difference === 0 ? ' (they differ from it only in whitespace; check tabs against spaces)' : '';
  return `The nearest lines are${hint}:\n${numbered(lines.slice(first, end).map(toText), first + 1)}`;
}
