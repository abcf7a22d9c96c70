import type { FileChange } from '@tarn/core';
import type { DiffLine } from '@tarn/core/diffs';
import { drawComponent } from '../components/draw.tsx';
import { ParsedDiff } from '../text/diff.ts';
import { indented, type Row } from '../text/rows.ts';
import { BOLD, CYAN, mix } from '../text/style.ts';
import { note } from '../transcript/items.tsx';
import { type Item, Viewport } from '../transcript/viewport.ts';
import { clampIndex } from '../views/page.ts';
import { CommentBox } from './parts.tsx';

/** The unchanged lines that a hunk has above its first change. */
const CONTEXT = 3;
const CURSOR_STYLE = mix(BOLD, CYAN);

const isChange = ({ kind }: DiffLine) => kind === 'added' || kind === 'removed';

function whyNoLines({ binary, ignored, status, mode, path }: FileChange): string {
  if (binary) return 'It is no text, or too large to compare.';
  if (ignored) return 'Git ignores it, so its lines are not compared.';
  if (path.endsWith('/')) return 'An empty folder.';
  return status === 'renamed' || mode ? 'Its content is the same.' : 'There are no lines to show.';
}

/** One file's diff, with a cursor on its lines. Each line is an item, so only those in sight are drawn. */
export class DiffPane {
  readonly viewport: Viewport;
  readonly change: FileChange;
  readonly #diff: ParsedDiff;
  readonly #commentUnder: (line: DiffLine) => string | undefined;
  #cursor: number | undefined;
  /** The other end of a selection. */
  #anchor: number | undefined;

  constructor(change: FileChange, commentUnder: (line: DiffLine) => string | undefined) {
    this.change = change;
    this.#commentUnder = commentUnder;
    this.#diff = new ParsedDiff(change.path, change.diff);
    const items = this.lines.map(({ text }, index): Item => ({ text, draw: (width) => this.#rows(index, width) }));
    this.viewport = new Viewport(items.length ? items : [note(whyNoLines(change))], { item: 0, row: 0 });
  }

  get lines(): DiffLine[] {
    return this.#diff.lines;
  }

  get cursor(): number {
    return this.#cursor ?? 0;
  }

  get line(): DiffLine | undefined {
    return this.lines[this.cursor];
  }

  get isSelecting(): boolean {
    return this.#anchor !== undefined;
  }

  /** The selected lines, or else the one under the cursor. */
  get selection(): DiffLine[] {
    const [first, last] = this.#selected();
    return this.lines.slice(first, last + 1).filter(({ number }) => number !== undefined);
  }

  /** The hunk under the cursor, as the core gave it. */
  get hunk(): string | undefined {
    return this.line && this.change.diff.split(/\n(?=@@ )/)[this.line.hunk];
  }

  get hunkCount(): number {
    return (this.lines.at(-1)?.hunk ?? -1) + 1;
  }

  /** The line under the cursor if it is a change, and otherwise the closest change in its hunk. */
  get nearestChange(): DiffLine | undefined {
    const inHunk = (line: DiffLine) => line.hunk === this.line?.hunk && isChange(line);
    return this.lines.slice(this.cursor).find(inHunk) ?? this.lines.findLast(inHunk);
  }

  /** Without scrolling. */
  placeCursor(index: number): void {
    this.#cursor = clampIndex(index, this.lines);
    this.viewport.forget();
  }

  moveTo(index: number): void {
    this.placeCursor(index);
    this.viewport.revealRun(this.cursor, this.cursor);
  }

  /** Takes the place of an earlier diff of the same file. After a revert, the cursor is on the hunk that came next. */
  continueFrom(earlier: DiffPane): void {
    if (earlier.change.diff === this.change.diff) {
      this.placeCursor(earlier.cursor);
      this.viewport.top = earlier.viewport.top;
    } else {
      this.moveToHunk(Math.min(earlier.line?.hunk ?? 0, this.hunkCount - 1));
    }
  }

  /** Puts the cursor on a hunk's first change. False if there is no such hunk. */
  moveToHunk(hunk: number): boolean {
    const index = this.lines.findIndex((line) => line.hunk === hunk && isChange(line));
    if (index < 0) return false;
    this.placeCursor(index);
    this.viewport.revealRun(
      Math.max(0, index - CONTEXT),
      this.lines.findLastIndex((line) => line.hunk === hunk),
    );
    return true;
  }

  toggleSelection(): void {
    this.#anchor = this.isSelecting ? undefined : this.cursor;
    this.viewport.forget();
  }

  #selected(): [first: number, last: number] {
    const anchor = this.#anchor ?? this.cursor;
    return [Math.min(anchor, this.cursor), Math.max(anchor, this.cursor)];
  }

  /** Lines go straight to the painter: a screenful of components would make each page of scrolling slow. */
  #rows(index: number, width: number): Row[] {
    const line = this.lines[index] as DiffLine;
    const [first, last] = this.#selected();
    const isSelected = this.isSelecting && index >= first && index <= last;
    const mark = index === this.#cursor ? '›' : isSelected ? '┃' : ' ';
    const rows = indented(this.#diff.rows(index, width - 2), { text: `${mark} `, style: CURSOR_STYLE });
    const comment = this.#commentUnder(line);
    return comment ? [...rows, ...drawComponent(<CommentBox text={comment} />, width)] : rows;
  }
}
