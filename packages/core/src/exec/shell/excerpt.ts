// Chooses the lines of a long output that the model gets to see. Lines are known by the offsets at which they start.
import { count } from '../../base/wording.ts';
import { FAILED_TEST, FAILURE, LIBRARY_FRAME, ROUTINE, WARNING } from './signs.ts';

/** `everything` is for a command that is run for what it prints, and the others for one that succeeded or failed. */
export type Focus = 'everything' | 'summary' | 'failures';

/** In characters. */
export const SHORT_OUTPUT = 3000;
const SHOWN_WHOLE: Record<Focus, number> = { everything: 30_000, summary: SHORT_OUTPUT, failures: SHORT_OUTPUT };
const ENDS: Record<Focus, { head: number; tail: number }> = {
  everything: { head: 10_000, tail: 20_000 },
  summary: { head: 300, tail: 900 },
  failures: { head: 300, tail: 1500 },
};
const WARNING_CHARS = 600;
/** For the failures' own lines and those right after them, and then for their wider surroundings. */
const FAILURE_CHARS = 28_000;
const SURROUNDING_CHARS = 5000;
const LINE_CHARS = 1000;

const MOST_SIGNS = 20_000;
/** More lines than this that differ only in their numbers are a log's chatter. */
const CHATTER = 300;
/** A gap's marker is about this long. */
const SHORT_GAP = 30;

function clipMiddle(line: string, limit: number): string {
  if (line.length <= limit) return line;
  const head = line.slice(0, limit / 3).replace(/[\ud800-\udbff]$/, '');
  const tail = line.slice((-2 * limit) / 3).replace(/^[\udc00-\udfff]/, '');
  return `${head}[… ${line.length - head.length - tail.length} characters …]${tail}`;
}

/** The lines of a text that have been chosen so far. */
class Selection {
  readonly #text: string;
  readonly #lineChars: number;
  readonly #chosen = new Set<number>();
  chars = 0;

  constructor(text: string, lineChars: number) {
    this.#text = text;
    this.#lineChars = lineChars;
  }

  startOfLineAt(offset: number): number {
    return offset > 0 ? this.#text.lastIndexOf('\n', offset - 1) + 1 : 0;
  }

  lineAt(start: number): string {
    return clipMiddle(this.#text.slice(start, this.endOf(start)), this.#lineChars);
  }

  endOf(start: number): number {
    const end = this.#text.indexOf('\n', start);
    return end < 0 ? this.#text.length : end;
  }

  /** That line, and then those after or before it. */
  *from(start: number, direction: 'down' | 'up'): Generator<number> {
    for (let at = start; at >= 0 && at <= this.#text.length; ) {
      yield at;
      if (direction === 'down') at = this.endOf(at) + 1;
      else at = at === 0 ? -1 : this.startOfLineAt(at - 1);
    }
  }

  /** Adds lines until they have used `chars`, or the next would. The first is always added. */
  add(starts: Iterable<number>, chars: number): void {
    const before = this.chars;
    for (const start of starts) {
      if (this.#chosen.has(start)) continue;
      const cost = this.lineAt(start).length + 1;
      if (chars <= 0 || (this.chars > before && this.chars + cost > before + chars)) return;
      this.#chosen.add(start);
      this.chars += cost;
    }
  }

  /** Each gap has the numbers of its lines, by which they can be read from the file. */
  toString(): string {
    const parts: string[] = [];
    let next = 0;
    let number = 1;
    const passOver = (end: number) => {
      const gap = this.#text.slice(next, end);
      let lines = 1;
      for (let at = gap.indexOf('\n'); at >= 0; at = gap.indexOf('\n', at + 1)) lines++;
      parts.push(gap.length <= SHORT_GAP ? gap : `[… ${count(lines, 'line')} from line ${number}]`);
      number += lines;
    };
    for (const start of [...this.#chosen].sort((a, b) => a - b)) {
      if (start > next) passOver(start - 1);
      parts.push(this.lineAt(start));
      number++;
      next = this.endOf(start) + 1;
    }
    if (next < this.#text.length) passOver(this.#text.length);
    return parts.join('\n').replace(/^\n+/, '');
  }
}

/** The lines that bear a sign. The first of each kind comes before the second of any, and chatter is thinned out. */
function linesWith(sign: RegExp, text: string, selection: Selection): number[] {
  const byShape = new Map<string, number[]>();
  const pattern = new RegExp(sign);
  let signs = 0;
  for (let match = pattern.exec(text); match && signs < MOST_SIGNS; match = pattern.exec(text)) {
    const start = selection.startOfLineAt(match.index);
    pattern.lastIndex = selection.endOf(start) + 1;
    const line = selection.lineAt(start);
    if (ROUTINE.test(line) || LIBRARY_FRAME.test(line)) continue;
    const shape = line.replace(/\d+/g, '0');
    const alike = byShape.get(shape) ?? [];
    byShape.set(shape, alike);
    if (alike.length > CHATTER) continue;
    alike.push(start);
    signs++;
  }
  const ranked = [...byShape.values()].flatMap((alike) =>
    (alike.length > CHATTER ? alike.slice(0, 2) : alike).map((start, rank) => ({ start, rank })),
  );
  return ranked.sort((a, b) => a.rank - b.rank || a.start - b.start).map(({ start }) => start);
}

/** Up to `most` telling lines beside that one. A test that passed ends the report of one that failed. */
function neighbours(selection: Selection, start: number, direction: 'down' | 'up', most: number): number[] {
  const found: number[] = [];
  let looked = 0;
  for (const at of selection.from(start, direction)) {
    const line = selection.lineAt(at);
    if (found.length === most || ++looked > 4 * most || ROUTINE.test(line)) break;
    if (at !== start && line.trim() && !LIBRARY_FRAME.test(line)) found.push(at);
  }
  return found;
}

/** The first of each list, then the second of each, and so on, so that a limit cuts all of them alike. */
function* inTurns(lists: number[][]): Generator<number> {
  for (let index = 0; lists.some((list) => index < list.length); index++) {
    for (const list of lists) yield* list.slice(index, index + 1);
  }
}

function addFailures(text: string, selection: Selection): void {
  const failures = linesWith(FAILURE, text, selection);
  const around = (direction: 'down' | 'up', most: number) =>
    failures.slice(0, 1000).map((start) => neighbours(selection, start, direction, most));
  selection.add(failures, FAILURE_CHARS - selection.chars);
  selection.add(inTurns([...around('down', 3), ...around('up', 1)]), FAILURE_CHARS - selection.chars);
  const room = Math.min(SURROUNDING_CHARS, FAILURE_CHARS - selection.chars);
  selection.add(inTurns([...around('down', 30), ...around('up', 8)]), room);
}

/** The last lines, but for the passes and the stack frames among them. */
function* tellingEnd(text: string, selection: Selection): Generator<number> {
  let routine = 0;
  for (const start of selection.from(selection.startOfLineAt(text.length), 'up')) {
    const line = selection.lineAt(start);
    if (ROUTINE.test(line) && ++routine > 2) return;
    if (!LIBRARY_FRAME.test(line)) yield start;
  }
}

/** Undefined if the text is short enough to be shown whole. */
export function excerptOf(text: string, given: Focus): string | undefined {
  if (text.length <= SHOWN_WHOLE[given]) return undefined;
  const focus = given === 'summary' && FAILED_TEST.test(text) ? 'failures' : given;
  const { head, tail } = ENDS[focus];
  const selection = new Selection(text, focus === 'everything' ? head : LINE_CHARS);
  const lastLine = selection.startOfLineAt(text.length);
  if (focus === 'everything') {
    // As when a test run is piped through a filter.
    if (FAILED_TEST.test(text)) addFailures(text, selection);
    const share = 1 - selection.chars / (head + tail);
    selection.add(selection.from(lastLine, 'up'), share * tail);
    selection.add(selection.from(0, 'down'), share * head);
    return selection.toString();
  }

  selection.add(tellingEnd(text, selection), tail);
  selection.add(selection.from(0, 'down'), head);
  if (focus === 'failures') addFailures(text, selection);
  else selection.add(linesWith(WARNING, text, selection), WARNING_CHARS);
  return selection.toString();
}
