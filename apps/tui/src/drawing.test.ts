import xterm from '@xterm/headless';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Screen } from './terminal/screen.ts';
import { widthOf } from './text/measure.ts';
import { textIn, wrap } from './text/rows.ts';
import { markdownItem } from './transcript/items.tsx';
import { Prose } from './transcript/prose.ts';
import { touch, Viewport } from './transcript/viewport.ts';

const plain = (items, width = 30) =>
  items.flatMap((item) => item.draw(width)).map(({ lead, spans }) => textIn([...lead, ...spans]).trimEnd());
const joined = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: 'max' }).map((parts) => parts.join(''));

test('Markdown is drawn without its marks', () => {
  const source =
    '# Title\n\n**b** [l](u)\n\n9. nine\n10. ten\n    - [x] done\n\n| a | b |\n|---|--:|\n| long cell | 1 |\n\n> q';
  expect(plain([markdownItem(source)]).join('\n')).toBe(
    '\nTitle\n\nb l (u)\n\n9. nine\n10. ten\n    - [x] done\n\na             b\n─────────  ────\nlong cell     1\n\n│ q',
  );
});

test('streamed Markdown ends up as it would whole, however it is cut', () => {
  const source = joined(
    'text ',
    '\n',
    '\n\n',
    '- item\n',
    '1. n\n',
    '```js\n',
    '```\n',
    '## h\n',
    '| a | b |\n',
    '|---|---|\n',
    '> q\n',
    '**b**',
    '    code\n',
  );
  const property = fc.property(source, fc.integer({ min: 1, max: 9 }), (text, size) => {
    const prose = new Prose();
    for (let at = 0; at < text.length; at += size) {
      prose.add(text.slice(at, at + size));
      prose.items();
    }
    expect(plain(prose.items())).toEqual(plain([markdownItem(text)]));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('wrapped rows fit, and join up to the text again', () => {
  const property = fc.property(
    joined('a', 'word', ' ', '\n', '\t', '漢', '👩‍💻', 'e\u0301', 'x'.repeat(25)),
    fc.integer({ min: 4, max: 20 }),
    fc.boolean(),
    (text, width, hard) => {
      const rows = wrap({ text }, width, { hard });
      expect(rows.every(({ spans }) => widthOf(textIn(spans)) <= width)).toBe(true);
      const trimmed = (lines) => lines.replace(/ +$/gm, '');
      expect(trimmed(rows.map(({ spans, joint }) => textIn(spans) + joint).join(''))).toBe(trimmed(`${text}\n`));
    },
  );
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test('after any run of frames the terminal shows the last one', async () => {
  const frame = fc.record({
    from: fc.nat(6),
    scrolling: fc.integer({ min: 6, max: 9 }),
    pane: fc.option(fc.nat(2), { freq: 3 }),
  });
  const property = fc.asyncProperty(fc.array(frame, { minLength: 2, maxLength: 6 }), async (frames) => {
    const [terminal, screen] = [new xterm.Terminal({ cols: 30, rows: 12, allowProposedApi: true }), new Screen()];
    for (const { from, scrolling, pane: shift } of frames) {
      const rows = Array.from({ length: 12 }, (_, y) =>
        y >= scrolling ? `dock ${y} ${'-'.repeat(20)}` : (y + from) % 5 ? `row ${'x'.repeat((y + from) % 11)}` : '',
      );
      const pane =
        shift === null ? undefined : { x: 20, rows: rows.slice(0, scrolling).map((_, y) => `| ${y + shift}`) };
      await new Promise((resolve) => terminal.write(screen.update({ rows, scrolling, pane }), resolve));
      const shown = rows.map((_, y) => terminal.buffer.active.getLine(y).translateToString().trimEnd());
      expect(shown).toEqual(rows.map((row, y) => (pane?.rows[y] ? row.padEnd(20) + pane.rows[y] : row.trimEnd())));
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 80 });
});

test('paths, products and minified code keep their characters', () => {
  const shown = (text) =>
    plain([markdownItem(text)])
      .join('')
      .trim();
  for (const text of ['__init__.py', '2*3*4', 'C:\\me\\.config', 'a1=b[1]*c;'.repeat(20_000)])
    expect(shown(text)).toBe(text);
  expect(shown('**a**s and *b*. \\*')).toBe('as and b. *');
});

/** Items of one row each, which note when they are drawn. */
function countedItems(length) {
  const drawn = [];
  const items = Array.from({ length }, (_, n) => ({
    label: `item ${n}`,
    draw(width) {
      drawn.push(n);
      return wrap({ text: this.label }, width);
    },
  }));
  return { items, drawn, viewport: new Viewport(items) };
}

test('scrolling on after a pause, and scrolling back, draw nothing anew', () => {
  const { viewport, drawn } = countedItems(1000);
  const pageBy = (rows) => {
    viewport.scroll(rows);
    return viewport.lines(20, 10)[0];
  };
  viewport.lines(20, 10);
  pageBy(-10);
  viewport.drawAhead();
  drawn.length = 0;
  expect([pageBy(-10), pageBy(10), pageBy(10)]).toEqual(['item 970', 'item 980', 'item 990']);
  expect(drawn).toEqual([]);
});

test('an item that changed while out of sight comes back as it is now', () => {
  const { viewport, items } = countedItems(30);
  viewport.lines(20, 10);
  viewport.scroll(-20);
  viewport.lines(20, 10);
  touch(Object.assign(items[28], { label: 'touched' }));
  Object.assign(items[29], { label: 'live', live: true });
  viewport.scroll(20);
  expect(viewport.lines(20, 10).slice(-2)).toEqual(['touched', 'live']);
});
