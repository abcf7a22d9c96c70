import { call, makeCalls } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { redactor } from './redact.ts';

const token = ['ghp', `q7mark9z${'A1b2'.repeat(7)}`].join('_');

test("a key stays hidden where a tool's cut goes through it", async () => {
  const lineCutAt = (column: number) => `${'x'.repeat(column - 30)} ${token}\nend\n`;
  const { told } = await makeCalls(
    [call('ripgrep', { pattern: 'x', path: 'a.md' }), call('read_file', { path: 'b.md' })],
    {
      files: { 'a.md': lineCutAt(300), 'b.md': lineCutAt(2000) },
    },
  );
  const hidden = expect.stringContaining('x [key hidden by Tarn]…');
  expect(told).toEqual([hidden, hidden]);
});

test('a key stays hidden on both sides of a cut in the middle of a line', () => {
  expect(redactor([token])(`a ${token.slice(0, 30)}[… 9 characters …]${token.slice(-20)} b`)).toBe(
    'a [key hidden by Tarn][… 9 characters …][key hidden by Tarn] b',
  );
});

test("the start that a vendor's keys share is not hidden", () => {
  expect(redactor([token])('Tokens look like ghp_…')).toBe('Tokens look like ghp_…');
});
