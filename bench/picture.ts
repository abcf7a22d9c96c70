// Renders the README's picture from a real run of the chat against the scripted model: npm run picture
import { writeFileSync } from 'node:fs';
import { FAILING_TEST, type Reply, TerminalApp } from '@tarn/testkit';
import { newProject, serve } from './measure.ts';

const [COLUMNS, ROWS, WIDTH, HEIGHT] = [118, 39, 8.4, 18];
const PALETTE = ['#1b1f27', '#f07178', '#a5d68a', '#e6c384', '#82aaff', '#c792ea', '#7fd4e0', '#d5dae3'];

const project = newProject(FAILING_TEST.files);
project.sh('git init -qb main');
const replies = FAILING_TEST.script as (Reply | string)[];
const server = await serve(project, (n) => ({
  ...(typeof replies[n] === 'string' ? { text: replies[n] } : replies[n]),
  usage: { input: 240, output: 90, cacheRead: 2200 + 400 * n },
}));
const app = new TerminalApp(project, ['fix the failing test'], { columns: COLUMNS, rows: ROWS });
await app.see(/subtracted.*Ask for.*sandboxed.*\$0\.01/s);

const shapes = app.lines.flatMap((_, y) =>
  Array.from({ length: COLUMNS }, (_, x) => app.emulator.buffer.active.getLine(y)?.getCell(x))
    .reduce<{ style: string; xs: string[]; text: string }[]>((runs, cell, x) => {
      if (!cell?.getChars().trim()) return runs;
      const style = `fill="${PALETTE[cell.isFgDefault() ? 7 : cell.getFgColor()]}"${cell.isBold() ? ' font-weight="bold"' : ''}${cell.isDim() ? ' opacity=".6"' : ''}`;
      if (runs.at(-1)?.style !== style) runs.push({ style, xs: [], text: '' });
      const run = runs.at(-1) as (typeof runs)[number];
      run.xs.push((12 + x * WIDTH).toFixed(1));
      run.text += cell.getChars().replace(/[<>&]/, (c) => `&#${c.charCodeAt(0)};`);
      return runs;
    }, [])
    .map(({ style, xs, text }) => `<text x="${xs.join(' ')}" y="${24 + y * HEIGHT}" ${style}>${text}</text>`),
);
const size = `viewBox="0 0 ${Math.round(COLUMNS * WIDTH + 24)} ${ROWS * HEIGHT + 20}"`;
const font = 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14"';
writeFileSync(
  'docs/chat.svg',
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${font}>\n<title>Tarn fixing a failing test</title>\n<rect width="100%" height="100%" rx="8" fill="${PALETTE[0]}"/>\n${shapes.join('\n')}\n</svg>\n`,
);
await app.kill();
server.close();
project.remove();
