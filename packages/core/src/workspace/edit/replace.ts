// Finding and replacing text. All strings here hold one byte per character (see bytes.ts).
// To fold a text is to take out of it the differences that a comparison ignores.
import { endingAt, lineNumbers, linesOf, toBytes } from './bytes.ts';
import { nearestLines } from './nearest.ts';

const PLAIN_MARKS = { '‘': "'", '’': "'", '“': '"', '”': '"', '–': '-', '—': '-', '\u00a0': ' ' };
const LOOKALIKES = new Map(Object.entries(PLAIN_MARKS).map(([fancy, plain]) => [toBytes(fancy), plain]));
const NOTHING = /(?!)/g;
const CARRIAGE_RETURN = /\r(?=\n)/g;
const TRAILING_BLANKS = /(?<![ \t])[ \t]+\r?(?=\n)/;
/** It never ignores indentation, which has meaning. */
const LOOSE = new RegExp([TRAILING_BLANKS.source, CARRIAGE_RETURN.source, ...LOOKALIKES.keys()].join('|'), 'g');

const MOST_MATCHES = 1_000_000;
const MATCHES_NAMED = 10;

interface Match {
  start: number;
  end: number;
}

const fold = (text: string, ignored: RegExp) => text.replace(ignored, (found) => LOOKALIKES.get(found) ?? '');

/** The ways in which two texts can count as the same, the strictest first. */
export const COMPARISONS = [
  (text: string) => (text.includes('\r') ? fold(text, CARRIAGE_RETURN) : text),
  (text: string) => fold(text, LOOSE),
];

/** Gives a function that turns ascending offsets in the folded text into offsets in the true one. */
function trueOffsets(text: string, ignored: RegExp): (offset: number) => number {
  const folds = text.matchAll(ignored);
  let nextFold = folds.next().value;
  let bytesLost = 0;
  return (offset) => {
    while (nextFold && nextFold.index < offset + bytesLost) {
      const [folded] = nextFold;
      bytesLost += folded.length - (LOOKALIKES.has(folded) ? 1 : 0);
      nextFold = folds.next().value;
    }
    return offset + bytesLost;
  };
}

function find(text: string, old: string, ignored: RegExp, mayOverlap: boolean): Match[] {
  const haystack = fold(text, ignored);
  const needle = fold(old, ignored);
  const trueStart = trueOffsets(text, ignored);
  const trueEnd = trueOffsets(text, ignored);
  const stride = mayOverlap ? 1 : needle.length;
  const matches: Match[] = [];
  let at = haystack.indexOf(needle);
  while (at >= 0 && matches.length <= MOST_MATCHES) {
    matches.push({ start: trueStart(at), end: trueEnd(at + needle.length) });
    at = haystack.indexOf(needle, at + stride);
  }
  return matches;
}

/**
 * What takes the place of `span`, which matched `old`. Lines that `next` leaves as they were at either end keep their
 * true bytes, and the others take the ending of the line that they replace.
 */
export function rewrite(span: string, old: string, next: string, ending: string): string {
  const actual = linesOf(span);
  const before = linesOf(fold(old, CARRIAGE_RETURN));
  const after = linesOf(fold(next, CARRIAGE_RETURN));
  const mostKept = Math.min(before.length, after.length);
  let keptAtStart = 0;
  while (keptAtStart < mostKept && before[keptAtStart] === after[keptAtStart]) keptAtStart++;
  let keptAtEnd = 0;
  while (keptAtStart + keptAtEnd < mostKept && before.at(-1 - keptAtEnd) === after.at(-1 - keptAtEnd)) keptAtEnd++;

  const lastReplaced = Math.max(0, actual.length - keptAtEnd - 1);
  const changed = after.slice(keptAtStart, after.length - keptAtEnd).map((line, index) => {
    const replaced = actual[Math.min(keptAtStart + index, lastReplaced)] ?? '';
    return line.replace('\n', replaced.match(/\r?\n$/)?.[0] ?? ending);
  });
  return [...actual.slice(0, keptAtStart), ...changed, ...actual.slice(actual.length - keptAtEnd)].join('');
}

/** Tries each way of ignoring differences in turn. Unless `all` is set, there must be exactly one match. */
function requireMatches(text: string, old: string, ways: RegExp[], all: boolean): Match[] {
  for (const ignored of ways) {
    const matches = find(text, old, ignored, !all);
    if (!matches.length) continue;
    if (matches.length > MOST_MATCHES) {
      throw new Error('old_str matches over a million places, which is the limit. Use a shell command.');
    }
    if (all || matches.length === 1) return matches;
    const starts = matches.slice(0, MATCHES_NAMED).map(({ start }) => start);
    const lines = lineNumbers(text, starts).join(', ');
    throw new Error(`old_str matches ${matches.length} places (lines ${lines}). Include more of the surrounding text.`);
  }
  throw new Error(`old_str was not found. ${nearestLines(text, old)}`);
}

/** Gives a function that takes ascending offsets. It looks at each line once, since one can hold a million matches. */
function lineEndings(text: string): (offset: number) => string {
  let endOfLine = 0;
  let ending = '';
  return (offset) => {
    if (offset >= endOfLine) {
      endOfLine = text.indexOf('\n', offset) + 1 || text.length;
      ending = endingAt(text, offset);
    }
    return ending;
  };
}

export function replaceText(text: string, old: string, next: string, all: boolean): { text: string; times: number } {
  // A model that spells out carriage returns means to change them.
  const isLiteral = old.includes('\r') && text.includes(old);
  const matches = requireMatches(text, old, isLiteral ? [NOTHING] : [CARRIAGE_RETURN, LOOSE], all);
  const adaptsEndings = !isLiteral && (old.includes('\n') || next.includes('\n'));
  const endingOfLineAt = lineEndings(text);
  const parts: string[] = [];
  let done = 0;
  for (const { start, end } of matches) {
    const replacement = adaptsEndings ? rewrite(text.slice(start, end), old, next, endingOfLineAt(end - 1)) : next;
    parts.push(text.slice(done, start), replacement);
    done = end;
  }
  return { text: parts.join('') + text.slice(done), times: matches.length };
}
