// Chooses the lines of a long output that the model gets to see. Lines are known by the offsets at which they start.
import { count } from '../../base/wording.ts';
import { FAILED_TEST, FAILURE, LIBRARY_FRAME, ROUTINE, WARNING } from './signs.ts';

/**
 * `everything` is for a command that is run for what it prints, and `all but passes` for one that also does work. The
 * other two are for work that has succeeded or failed.
 */
export type Focus = 'everything' | 'all but passes' | 'summary' | 'failures';

// Sizes are in characters.
export const SHORT_OUTPUT = 3000;
const HEAD = 10_000;
const TAIL = 20_000;
const SHORT_HEAD = 300;
const SHORT_TAIL = 1200;
const WARNING_CHARS = 600;
/** For the failures' own lines and those right after them, and then for their wider surroundings. */
const FAILURE_CHARS = 28_000;
const SURROUNDING_CHARS = 3000;
const LINE_CHARS = 1000;

const MOST_SIGNS = 20_000;
/** More lines than this that differ only in their numbers are a log's chatter. */
const CHATTER = 300;
/** How far apart, in lines, two passes can be in one run of them. Titles of suites stand between them. */
const TITLE_LINES = 5;
const LONGEST_RUN = 300;
/** A gap this short is filled, since its marker would save next to nothing. */
const SHORT_GAP = 50;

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
      const isOnlyFrames =
        lines < LONGEST_RUN && gap.split('\n').every((line) => !line.trim() || LIBRARY_FRAME.test(line));
      if (isOnlyFrames && gap.trim()) parts.push('[…]');
      else parts.push(gap.length <= SHORT_GAP ? gap : `[… ${count(lines, 'line')} from line ${number}]`);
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
    const shape = FAILED_TEST.test(line) ? line : line.replace(/\d+/g, '0');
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

/** The line above a failure, or above the passes before it, where TAP and others put the name of its test or suite. */
function titleOf(selection: Selection, failure: number): number[] {
  let looked = 0;
  for (const start of selection.from(failure, 'up')) {
    const line = selection.lineAt(start);
    if (++looked > LONGEST_RUN || LIBRARY_FRAME.test(line)) break;
    if (start !== failure && line.trim() && !ROUTINE.test(line)) return [start];
  }
  return [];
}

/** Reports of similar failures repeat the same source or the same stack. */
function* withoutRepeats(selection: Selection, starts: Iterable<number>): Generator<number> {
  const firstPlaces = new Map<string, number>();
  for (const start of starts) {
    const line = selection.lineAt(start);
    if (!firstPlaces.has(line)) firstPlaces.set(line, start);
    if (firstPlaces.get(line) === start) yield start;
  }
}

function addFailures(text: string, selection: Selection): void {
  const failures = linesWith(FAILURE, text, selection);
  const first = failures.slice(0, 1000);
  const around = (direction: 'down' | 'up', most: number) =>
    first.map((start) => neighbours(selection, start, direction, most));
  const room = () => FAILURE_CHARS - selection.chars;
  selection.add(failures, room());
  selection.add(inTurns([...first.map((start) => titleOf(selection, start)), ...around('down', 3)]), room());
  const surroundings = inTurns([...around('down', 20), ...around('up', 8)]);
  selection.add(withoutRepeats(selection, surroundings), Math.min(SURROUNDING_CHARS, room()));
}

/** Leaves out library frames, and runs of passes with the titles among them. */
function* withoutRoutine(selection: Selection, starts: Iterable<number>): Generator<number> {
  let afterPass: number[] | undefined;
  for (const start of starts) {
    const line = selection.lineAt(start);
    if (ROUTINE.test(line)) {
      afterPass = [];
    } else if (afterPass && afterPass.length < TITLE_LINES) {
      afterPass.push(start);
    } else if (!LIBRARY_FRAME.test(line)) {
      yield* [...(afterPass ?? []), start];
      afterPass = undefined;
    }
  }
  yield* afterPass ?? [];
}

/** The lines up to the first routine one after the very first, without library frames. */
function* untilRoutine(selection: Selection, starts: Iterable<number>): Generator<number> {
  let isFirst = true;
  for (const start of starts) {
    const line = selection.lineAt(start);
    if (!isFirst && ROUTINE.test(line)) return;
    if (!LIBRARY_FRAME.test(line)) yield start;
    isFirst = false;
  }
}

function longExcerpt(text: string, focus: Focus): string {
  const selection = new Selection(text, HEAD);
  // As when a test run is piped through a filter.
  if (FAILED_TEST.test(text)) addFailures(text, selection);
  const share = 1 - selection.chars / (HEAD + TAIL);
  const wanted = (starts: Iterable<number>) => (focus === 'everything' ? starts : withoutRoutine(selection, starts));
  selection.add(wanted(selection.from(selection.startOfLineAt(text.length), 'up')), share * TAIL);
  selection.add(wanted(selection.from(0, 'down')), share * HEAD);
  return selection.toString();
}

function shortExcerpt(text: string, focus: Focus): string {
  const selection = new Selection(text, LINE_CHARS);
  selection.add(untilRoutine(selection, selection.from(selection.startOfLineAt(text.length), 'up')), SHORT_TAIL);
  selection.add(untilRoutine(selection, selection.from(0, 'down')), SHORT_HEAD);
  if (focus === 'failures' || FAILED_TEST.test(text)) addFailures(text, selection);
  else selection.add(linesWith(WARNING, text, selection), WARNING_CHARS);
  return selection.toString();
}

/** Undefined if the text is to be shown whole. */
export function excerptOf(text: string, focus: Focus): string | undefined {
  if (text.length <= (focus === 'everything' ? HEAD + TAIL : SHORT_OUTPUT)) return undefined;
  const isShown = focus === 'everything' || focus === 'all but passes';
  const excerpt = isShown ? longExcerpt(text, focus) : shortExcerpt(text, focus);
  const savesLittle = text.length - excerpt.length < SHORT_HEAD;
  return savesLittle ? undefined : excerpt;
}
