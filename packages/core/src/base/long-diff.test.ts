import { applyPatch, diffArrays } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { longDiff } from './long-diff.ts';

const lines = fc
  .tuple(fc.array(fc.nat(12), { maxLength: 40 }), fc.boolean())
  .map(([numbers, isUnfinished]) => [...numbers.map((n) => `${n}\n`), ...(isUnfinished ? ['end'] : [])]);

test('its hunks turn the one text into the other, with as few changed lines as can be', () => {
  const property = fc.property(lines, lines, (before, after) => {
    const hunks = longDiff(before, after, 3, 1000);
    const changed = hunks.flatMap((hunk) => hunk.lines).filter((line) => /^[-+]/.test(line));
    const fewest = diffArrays(before, after).flatMap(({ added, removed, value }) => (added || removed ? value : []));
    expect([applyPatch(before.join(''), { hunks } as any), changed.length]).toEqual([after.join(''), fewest.length]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
