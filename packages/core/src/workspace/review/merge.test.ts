import { expect, test } from 'vitest';
import { merge } from './merge.ts';

test.each([
  ['neighbouring lines', 'a\nb\n', 'A\nb\n', 'a\nB\n', 'A\nB\n'],
  ['the same edit', 'a\nb\n', 'b\n', 'b\n', 'b\n'],
  ['an empty base', '', '', 'a\n', 'a\n'],
  ['an emptied text', 'a\n', '', 'a\nb\n', 'b\n'],
  ['no last newline', 'a\nb', 'A\nb', 'a\nB', 'A\nB'],
  ['one line', 'a\n', 'b\n', 'c\n', undefined],
  ['two insertions in one place', 'a\n', 'a\nb\n', 'a\nc\n', undefined],
  ['an insertion among removed lines', 'a\nb\nc\n', 'c\n', 'a\nnew\nb\nc\n', undefined],
  ['a line after one that lost its newline', 'a\n', 'a', 'a\nb\n', undefined],
])('merging with %s', (_, base, one, other, expected) => {
  expect([merge(base, one, other), merge(base, other, one)]).toEqual([expected, expected]);
});

test('edits to a long text are merged', () => {
  const base = Array.from({ length: 5000 }, (_, n) => `line ${n}\n`).join('');
  const one = (text: string) => text.replace('line 0\n', '').replace('line 2500\n', 'x\ny\n');
  const other = (text: string) => `${text.replace('line 2501\n', '')}end`;
  expect(merge(base, one(base), other(base))).toBe(one(other(base)));
});
