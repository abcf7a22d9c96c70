import { expect, test } from 'vitest';
import { Segmenter } from './segmenter.ts';

test('every character is split as the real segmenter splits it', () => {
  const [own, real] = [new Segmenter(), new Intl.Segmenter()];
  const pieces = (segments) => Array.from(segments, ({ segment }) => segment).join('|');
  const texts = Array.from({ length: 0x10000 }, (_, code) => `a${String.fromCharCode(code).repeat(2)}\n`);
  expect(
    texts.filter(
      (text) => Array.isArray(own.segment(text)) && pieces(own.segment(text)) !== pieces(real.segment(text)),
    ),
  ).toEqual([]);
  expect(own.segment('ae\u0301').containing(2)).toMatchObject({ segment: 'e\u0301', index: 1 });
  expect(pieces(new Segmenter(undefined, { granularity: 'word' }).segment('ab c'))).toBe('ab| |c');
});
