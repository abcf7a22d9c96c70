// Finding and replacing text. All strings here hold one byte per character (see bytes.ts).
import { endingAt, lineNumbers, linesOf, toBytes } from './bytes.ts';
import { nearestLines } from './nearest.ts';

const LOOKALIKES = new Map(
  Object.entries({ '‘': "'", '’': "'", '“': '"', '”': '"', '–': '-', '—': '-', '\u00a0': ' ' }).map(
    ([fancy, plain]) => [toBytes(fancy), plain],
  ),
);
const CARRIAGE_RETURN = /\r(?=\n)/g;
/** Also trailing blanks and typographic marks. Never indentation, which has meaning. */
const LOOSE = new RegExp(`(?<![ \\t])[ \\t]+\\r?(?=\\n)|\\r(?=\\n)|${[...LOOKALIKES.keys()].join('|')}`, 'g');

const MOST_MATCHES = 1_000_000;

const fold = (text: string, ignored: RegExp) => text.replace(ignored, (found) => LOOKALIKES.get(found) ?? '');

/** The ways in which two texts can count as the same, the strictest first. */
export const COMPARISONS = [
  (text: string) => (text.includes('\r') ? fold(text, CARRIAGE_RETURN) : text),
  (text: string) => fold(text, LOOSE),
];

/** Turns ascending offsets in the folded text into offsets in the true one. */
function unfolder(text: string, ignored: RegExp): (offset: number) => number {
  const folds = text.matchAll(ignored);
  let next = folds.next().value;
  let shift = 0;
  return (offset) => {
    for (; next && next.index < offset + shift; next = folds.next().value) {
      shift += next[0].length - (LOOKALIKES.has(next[0]) ? 1 : 0);
    }
    return offset + shift;
  };
}

function find(text: string, old: string, ignored: RegExp, overlapping: boolean): [number, number][] {
  const [haystack, needle] = [fold(text, ignored), fold(old, ignored)];
  const [toStart, toEnd] = [unfolder(text, ignored), unfolder(text, ignored)];
  const spans: [number, number][] = [];
  for (
    let at = haystack.indexOf(needle);
    at >= 0 && spans.length <= MOST_MATCHES;
    at = haystack.indexOf(needle, at + (overlapping ? 1 : needle.length))
  ) {
    spans.push([toStart(at), toEnd(at + needle.length)]);
  }
  return spans;
}

/**
 * What takes the place of `span`, which matched `old`. Lines that `next` leaves as they were at either end keep their
 * true bytes, and the others take the ending of the line that they replace.
 */
export function rewrite(span: string, old: string, next: string, ending: string): string {
  const [actual, before, after] = [span, fold(old, CARRIAGE_RETURN), fold(next, CARRIAGE_RETURN)].map(linesOf) as [
    string[],
    string[],
    string[],
  ];
  const shared = Math.min(before.length, after.length);
  let head = 0;
  while (head < shared && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shared && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = after.slice(head, after.length - tail).map((line, i) => {
    const replaced = actual[Math.max(0, Math.min(head + i, actual.length - tail - 1))] ?? '';
    return line.replace('\n', replaced.match(/\r?\n$/)?.[0] ?? ending);
  });
  return [...actual.slice(0, head), ...middle, ...actual.slice(actual.length - tail)].join('');
}

export function replaceText(text: string, old: string, next: string, all: boolean): { text: string; times: number } {
  // A model that spells out carriage returns means to change them.
  const literal = old.includes('\r') && text.includes(old);
  const attempts = literal ? [/(?!)/g] : [CARRIAGE_RETURN, LOOSE];
  let spans: [number, number][] = [];
  for (const ignored of attempts) if (!spans.length) spans = find(text, old, ignored, !all);

  if (!spans.length) throw new Error(`old_str was not found. ${nearestLines(text, old)}`);
  if (spans.length > MOST_MATCHES)
    throw new Error('old_str matches over a million places, which is the limit. Use a shell command.');
  if (spans.length > 1 && !all) {
    const starts = spans.slice(0, 10).map(([start]) => start);
    const lines = lineNumbers(text, starts).join(', ');
    throw new Error(`old_str matches ${spans.length} places (lines ${lines}). Include more of the surrounding text.`);
  }
  const inLine = !(old + next).includes('\n');
  const parts: string[] = [];
  let [done, lineEnd, ending] = [0, -1, ''];
  for (const [start, end] of spans) {
    if (!inLine && end > lineEnd)
      [lineEnd, ending] = [text.indexOf('\n', end - 1) + 1 || text.length, endingAt(text, end - 1)];
    parts.push(text.slice(done, start), literal || inLine ? next : rewrite(text.slice(start, end), old, next, ending));
    done = end;
  }
  return { text: parts.join('') + text.slice(done), times: spans.length };
}
