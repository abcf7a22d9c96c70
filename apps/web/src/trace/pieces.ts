// Cuts a line's tokens where a changed word begins or ends.
import type { Token } from '@tarn/core/syntax';

export interface Piece extends Token {
  /** Where it starts in its line. */
  start: number;
  isChanged: boolean;
}

/** `changed` holds ranges of the line, in order. */
export function piecesOf(tokens: Token[], changed: [from: number, to: number][]): Piece[] {
  const edges = changed.flat();
  const pieces: Piece[] = [];
  let offset = 0;
  for (const { text, role } of tokens.filter((token) => token.text)) {
    const end = offset + text.length;
    const starts = [offset, ...edges.filter((edge) => edge > offset && edge < end)];
    for (const [index, start] of starts.entries()) {
      const part = text.slice(start - offset, (starts[index + 1] ?? end) - offset);
      pieces.push({ text: part, role, start, isChanged: changed.some(([from, to]) => from <= start && start < to) });
    }
    offset = end;
  }
  return pieces;
}
