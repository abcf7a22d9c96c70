import { readFileSync } from 'node:fs';
import { scratchProject } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { settled } from '../../base/printable.ts';
import { purposeOf } from '../../policy/purpose.ts';
import { Output } from './output.ts';

const lines = (count: number, lineOf: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => `${lineOf(n)}\n`).join('');
const wordOf = (n: number) => n.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
const passes = (count: number) => lines(count, (n) => `  ✓ throws an Error when ${wordOf(n)} has failed`);
const chatter = (count: number) => lines(count, (n) => `step ${wordOf(n)} of the build is under way`);

function shown(text: string, focus?, chunkBytes = 2 ** 16): string {
  const output = new Output(scratchProject().path('1.log'));
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkBytes) output.push(bytes.subarray(at, at + chunkBytes));
  return output.take(true, focus);
}

describe('a line that is redrawn', () => {
  test.each(['\r', '\x1b[2K\x1b[1G', '\n\x1b[1A'])('after %j leaves room for every result', (back) => {
    const bar = Array.from({ length: 3000 }, (_, n) => `${back}[${'#'.repeat(40)}] ${n}`).join('');
    const text = lines(5, (round) => `${bar}${back}done\nresult ${round}`);
    expect(shown(text, 'summary')).toBe(lines(5, (round) => `done\nresult ${round}`).trimEnd());
  });

  test('by backspaces leaves its last state', () => {
    expect(shown(`copying   0%${'\b\b\b50%'.repeat(5000)}\b\b\b\b100%\ndone`)).toBe('copying 100%\ndone');
  });

  test('among others leaves those as they are', () => {
    const update = (n: number) => `\x1b[2A\x1b[2Klayer a ${n}\r\x1b[2B`;
    const updates = Array.from({ length: 3000 }, (_, n) => update(n)).join('');
    expect(shown(`pulling\nlayer a\nlayer b\n${updates}done`, 'summary', 1001)).toBe(
      'pulling\nlayer a 2999\nlayer b\ndone',
    );
  });

  test('ends the same wherever the stream is split', () => {
    const pieces = fc.array(fc.constantFrom('a', '漢', ' ', '\r', '\n', '\r\n', '\x1b[31m', '\x1b[G'), {
      maxLength: 20,
    });
    const property = fc.property(pieces, fc.integer({ min: 1, max: 5 }), (parts, size) => {
      const output = new Output('');
      const bytes = Buffer.from(`x${parts.join('')}`);
      for (let at = 0; at < bytes.length; at += size) output.push(bytes.subarray(at, at + size));
      expect(output.unread()).toBe(settled(bytes.toString().replaceAll('\x1b[G', '\r')).trimEnd());
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

describe('a command that succeeds', () => {
  test('gives its summary, and line numbers by which to read the rest', () => {
    const text = `> test\n${passes(600)}\n  600 passing (2s)\n`;
    const result = shown(text, 'summary');
    expect(result).toMatch(/^> test\n.*600 passing \(2s\)\n\[The whole output is in /s);
    expect(result.length).toBeLessThan(800);
    const [, count, from] = /\[… (\d+) lines from line (\d+)\]/.exec(result);
    const saved = readFileSync(/ is in (.*)\]/.exec(result)[1], 'utf8');
    expect([saved, from, count]).toEqual([text, '2', '600']);
  });

  test('and then shows something gives all of that, without the passes', () => {
    const suites = lines(50, (n) => `suite ${n}\n${passes(10)}`);
    expect(shown(`${suites}500 passing\n${chatter(200)}`, 'all but passes')).toMatch(
      new RegExp(`^suite 0\n\\[… 598 lines from line 2\\]\n\n500 passing\n${chatter(200)}`),
    );
  });

  test('keeps a warning from the middle', () => {
    expect(shown(`${chatter(200)}warning: unused x\n${chatter(200)}`, 'summary')).toContain('warning: unused x');
  });

  test.each(['summary', 'all but passes', 'everything'])(
    'keeps a failure that its exit code hides, with the focus on %s',
    (focus) => {
      const text = `${passes(900)}not ok 7 - parses dates\n  error: 'wrong day'\n${passes(900)}`;
      expect(shown(text, focus)).toContain("not ok 7 - parses dates\n  error: 'wrong day'");
    },
  );
});

describe('a command that fails', () => {
  test.each([
    [
      'Mocha',
      '  1) dates\n       parses a leap day:\n     AssertionError: 28 == 29\n      at Context.it (test/dates.js:9:3)',
    ],
    ['Jest', '  ● dates › parses a leap day\n    expect(received).toBe(expected)\n    Expected: 29\n    Received: 28'],
    ['pytest', '____ test_leap_day ____\n    def test_leap_day():\n>       assert day == 29\nE       assert 28 == 29'],
    ['Go', '    dates_test.go:9: got 28, want 29\n--- FAIL: TestLeapDay (0.00s)'],
    ['Rust', "---- leap_day stdout ----\nthread 'leap_day' panicked at src/lib.rs:9:5:\n  left: 28\n right: 29"],
    ['gcc', "dates.c:9:5: error: 'day' undeclared\n    9 |     day = 29;\n      |     ^~~"],
  ])('keeps a report of %s from the middle', (_, report) => {
    const result = shown(`${chatter(2000)}${passes(5)}${report}\n${passes(5)}${chatter(2000)}`, 'failures');
    expect(result).toContain(report);
    expect(result.length).toBeLessThan(3000);
  });

  test('keeps the name and message of each of a hundred failures', () => {
    const frames = lines(20, (n) => `      at call (/app/node_modules/runner/index.js:${n}:1)`);
    const report = (n: number) => `  ${n}) suite\n       case ${wordOf(n)}:\n     Error: reason ${wordOf(n)}`;
    const result = shown(passes(500) + lines(100, (n) => `${report(n)}\n${frames}`), 'failures');
    for (let n = 0; n < 100; n++) expect(result).toContain(report(n));
    expect(result).not.toContain('node_modules');
  });

  test('keeps the name that TAP puts above the passes of a test that fails', () => {
    const oks = lines(100, (n) => `ok ${n} should be equal`);
    const result = shown(`# first\n${oks}# parses dates\n${oks}not ok 7 should be equal\n${oks}# fail 1`, 'failures');
    expect(result).toMatch(/# parses dates\n.*\nnot ok 7/);
  });

  test('is not drowned by a log that repeats one error', () => {
    const noise = lines(30_000, (n) => `ERROR could not reach the cache, try ${n}`);
    const result = shown(`${noise}TypeError: day is undefined\n${noise}`, 'failures');
    expect(result).toContain('TypeError: day is undefined');
    expect(result.length).toBeLessThan(8000);
  });

  test('on one huge line gives both of its ends', () => {
    expect(shown(`start${'😀'.repeat(100_000)}end`, 'failures')).toMatch(/^start😀+\[… \d+ characters …\]😀+end\n/u);
  });
});

test.each([
  ['cat src/a.ts', 'showing'],
  ['git --no-pager diff HEAD~1', 'showing'],
  ['cd src && grep -rn x . | sort', 'showing'],
  ['npm test 2>&1 | tail -200', 'both'],
  ['npm test && git diff', 'both'],
  ['npm test | grep ✓', 'showing'],
  ["python3 - <<'EOF'\nprint(1)\nEOF", 'showing'],
  ['npx tsc --help', 'showing'],
  ['docker compose logs api', 'showing'],
  ['npm test', 'working'],
  ['npm test 2>&1 | cat; echo done', 'working'],
  ["sed -i 's/a/b/' f && python -m pytest -v", 'working'],
  ['node --test', 'working'],
  ['cargo build --release', 'working'],
])('%j is for %s', (command, purpose) => {
  expect(purposeOf(command)).toBe(purpose);
});
