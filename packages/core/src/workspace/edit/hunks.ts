// Placing a patch's hunks in a text. The file's lines hold one byte per character (see bytes.ts).
import { messageOf } from '../../protocol/failure.ts';
import { endingAt, linesOf, toBytes } from './bytes.ts';
import { nearestLines } from './nearest.ts';
import type { Hunk } from './parse-patch.ts';
import { COMPARISONS } from './replace.ts';

const oldLinesOf = ({ lines }: Hunk) =>
  lines.filter(({ sign }) => sign !== '+').map(({ text }) => `${toBytes(text)}\n`);

/** The index of each line from `from` on at which `old` starts, by the strictest comparison that finds any. */
function placesOf(old: string[], lines: string[], from: number): number[] {
  for (const normalize of COMPARISONS) {
    const wanted = old.map(normalize);
    const places: number[] = [];
    for (let at = from; at + wanted.length <= lines.length; at++) {
      if (wanted.every((line, offset) => normalize(lines[at + offset] ?? '') === line)) places.push(at);
    }
    if (places.length) return places;
  }
  return [];
}

/** The index of the last landmark's line. Undefined if the hunk has none, or the file lacks one. */
function findLandmarks({ landmarks }: Hunk, lines: string[], from: number): number | undefined {
  let found: number | undefined;
  for (const landmark of landmarks.map(toBytes)) {
    const search = (start: number, fits: (line: string) => boolean) => {
      const index = lines.findIndex((line, at) => at >= start && fits(line));
      return index < 0 ? undefined : index;
    };
    const isIt = (line: string) => line.trim() === landmark.trim();
    const holdsIt = (line: string) => line.includes(landmark);
    // Two hunks in one function both name it, so the second finds its landmark before `from`.
    found = search(found ?? from, isIt) ?? search(found ?? from, holdsIt) ?? search(0, isIt);
    if (found === undefined) return undefined;
  }
  return found;
}

/** `repeats` is how many of the hunks from this one on replace the same lines. They take the places in order. */
function place(hunk: Hunk, lines: string[], from: number, repeats: number): number {
  const old = oldLinesOf(hunk);
  const landmark = findLandmarks(hunk, lines, from);
  if (!old.length) {
    if (hunk.atEndOfFile || !hunk.landmarks.length) return lines.length;
    if (landmark === undefined) throw new Error(`The line after @@ was not found: ${hunk.landmarks.join(', ')}`);
    return landmark + 1;
  }

  const afterLandmark = landmark === undefined ? [] : placesOf(old, lines, landmark);
  const ahead = afterLandmark.length ? afterLandmark : placesOf(old, lines, from);
  const places = ahead.length ? ahead : placesOf(old, lines, 0);
  const [first] = places;
  if (first === undefined) throw new Error(`Its lines were not found. ${nearestLines(lines.join(''), old.join(''))}`);
  if (hunk.atEndOfFile) return places.at(-1) ?? first;
  if (afterLandmark.length || places.length <= repeats) return first;
  const numbers = places.slice(0, 10).map((at) => at + 1);
  throw new Error(
    `Its lines match ${places.length} places (lines ${numbers.join(', ')}). Give more lines around it, or its function's first line after @@.`,
  );
}

/** Lines that stay keep their true bytes, and new ones take the ending of the line before. */
function newLinesOf(hunk: Hunk, replaced: string[], usualEnding: string): string[] {
  const remaining = [...replaced];
  let ending = replaced[0] ? endingAt(replaced[0], 0) : usualEnding;
  return hunk.lines.flatMap(({ sign, text }) => {
    if (sign === '+') return toBytes(text) + ending;
    const line = remaining.shift() ?? '';
    ending = endingAt(line, 0);
    return sign === ' ' ? line : [];
  });
}

/** An empty line that only separates two hunks looks like a line that stays. */
function withoutSeparator(hunk: Hunk, lines: string[]): Hunk {
  const last = hunk.lines.findLastIndex(({ sign, text }) => sign !== ' ' || text !== '');
  const trimmed = { ...hunk, lines: hunk.lines.slice(0, last + 1) };
  if (trimmed.lines.length === hunk.lines.length || !oldLinesOf(trimmed).length) return hunk;
  return placesOf(oldLinesOf(hunk), lines, 0).length ? hunk : trimmed;
}

export function applyHunks(text: string, hunks: Hunk[]): string {
  const ending = endingAt(text, 0);
  const lacksLastEnding = text !== '' && !text.endsWith('\n');
  const keys = hunks.map((hunk) => oldLinesOf(hunk).join(''));
  let lines = linesOf(lacksLastEnding ? text + ending : text);
  let from = 0;
  for (const [index, written] of hunks.entries()) {
    const hunk = withoutSeparator(written, lines);
    const repeats = keys.slice(index).filter((key) => key === keys[index]).length;
    let start: number;
    try {
      start = place(hunk, lines, from, repeats);
    } catch (error) {
      throw new Error(`Hunk ${index + 1} of ${hunks.length}: ${messageOf(error)}`);
    }
    const end = start + oldLinesOf(hunk).length;
    const next = newLinesOf(hunk, lines.slice(start, end), ending);
    lines = lines.slice(0, start).concat(next, lines.slice(end));
    from = start + next.length;
  }
  return lacksLastEnding ? lines.join('').replace(/\r?\n$/, '') : lines.join('');
}
