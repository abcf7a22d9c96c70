// The places in a text to which a key can take the caret.
import { graphemes } from '../text/measure.ts';

/** No grapheme that people type is longer. */
const LONGEST_GRAPHEME = 64;
const LONGEST_WORD = 500;
const WORD_AHEAD = /^[^\p{L}\p{N}]*[\p{L}\p{N}\p{M}]*/u;
const WORD_BEHIND = /[\p{L}\p{N}\p{M}]*[^\p{L}\p{N}]*$/u;
const NON_BLANKS_BEHIND = /\S*\s*$/;

export type Motion = (at: { text: string; caret: number }) => number;

const before = (text: string, caret: number, length: number) => text.slice(Math.max(0, caret - length), caret);

export const left: Motion = ({ text, caret }) => {
  const grapheme = [...graphemes(before(text, caret, LONGEST_GRAPHEME))].at(-1) ?? '';
  return caret - grapheme.length;
};

export const right: Motion = ({ text, caret }) => {
  const [grapheme = ''] = graphemes(text.slice(caret, caret + LONGEST_GRAPHEME));
  return caret + grapheme.length;
};

export const lineStart: Motion = ({ text, caret }) => text.slice(0, caret).lastIndexOf('\n') + 1;

export const lineEnd: Motion = ({ text, caret }) => `${text}\n`.indexOf('\n', caret);

/** At the end of a line, that is past its line break. */
export const restOfLine: Motion = (at) => Math.max(lineEnd(at), right(at));

export const wordEnd: Motion = ({ text, caret }) => caret + (WORD_AHEAD.exec(text.slice(caret))?.[0].length ?? 0);

function backOver(pattern: RegExp): Motion {
  return ({ text, caret }) => caret - (pattern.exec(before(text, caret, LONGEST_WORD))?.[0].length ?? 0);
}

export const wordStart = backOver(WORD_BEHIND);

export const previousBlank = backOver(NON_BLANKS_BEHIND);
