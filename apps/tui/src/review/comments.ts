import { clip, count } from '@tarn/core';
import { type DiffLine, signedText } from '@tarn/core/diffs';

const QUOTED_LINES = 40;
const QUOTED_LINE_CHARS = 300;

interface Comment {
  path: string;
  lines: DiffLine[];
  text: string;
}

const isSameLine = (a: DiffLine | undefined, b: DiffLine) =>
  a?.kind === b.kind && a.number === b.number && a.text === b.text;

function describePlace({ path, lines }: Comment): string {
  const inNewFile = lines.filter(({ kind }) => kind !== 'removed');
  const numbered = inNewFile.length ? inNewFile : lines;
  const range = [...new Set([numbered[0]?.number, numbered.at(-1)?.number])].join('-');
  return inNewFile.length ? `${path}:${range}` : `${path}, removed ${lines.length > 1 ? 'lines' : 'line'} ${range}`;
}

function describe(comment: Comment): string {
  const quoted = comment.lines.slice(0, QUOTED_LINES).map((line) => `> ${clip(signedText(line), QUOTED_LINE_CHARS)}`);
  if (comment.lines.length > QUOTED_LINES) quoted.push('> …');
  return [describePlace(comment), ...quoted, comment.text].join('\n');
}

/** The user's comments on lines, until they are sent. Each stands under the last of its lines. */
export class Comments {
  #all: Comment[] = [];

  get count(): number {
    return this.#all.length;
  }

  countIn(path: string): number {
    return this.#all.filter((comment) => comment.path === path).length;
  }

  under(path: string, line: DiffLine): Comment | undefined {
    return this.#all.find((comment) => comment.path === path && isSameLine(comment.lines.at(-1), line));
  }

  /** Replaces the one that stands in the same place. Empty text only removes that. */
  set(comment: Comment): void {
    const old = this.under(comment.path, comment.lines.at(-1) as DiffLine);
    this.#all = this.#all.filter((each) => each !== old);
    if (comment.text) this.#all.push(comment);
  }

  /** A revert moves the lines below it. Each comment goes to the nearest line that reads as its own did. */
  follow(path: string, lines: DiffLine[]): void {
    for (const comment of this.#all.filter((each) => each.path === path)) {
      const last = comment.lines.at(-1) as DiffLine;
      const shiftTo = ({ number = 0 }: DiffLine) => number - (last.number ?? 0);
      const alike = lines.filter(({ kind, text }) => kind === last.kind && text === last.text);
      const [shift = 0] = alike.map(shiftTo).sort((a, b) => Math.abs(a) - Math.abs(b));
      comment.lines = comment.lines.map((line) => ({ ...line, number: (line.number ?? 0) + shift }));
    }
  }

  /** Empties the list. */
  takeAsPrompt(): string {
    const opening = `I have reviewed the changes, and have ${count(this.count, 'comment')} for you to act on.`;
    return [opening, ...this.#all.splice(0).map(describe)].join('\n\n');
  }
}
