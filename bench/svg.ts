// A terminal's screen as a picture.
import type { TerminalApp } from '@tarn/testkit';

const CELL = { width: 8.4, height: 18 };
const MARGIN = 12;
const FONT = 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14"';

/** The eight colours of a terminal. The first is its background, and the last its text. */
export type Palette = string[];

interface Run {
  style: string;
  xs: string[];
  text: string;
}

const escaped = (text: string) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

function shapesOfRow({ emulator }: TerminalApp, y: number, palette: Palette): string[] {
  const top = MARGIN + y * CELL.height;
  const backgrounds: string[] = [];
  const runs: Run[] = [];
  for (let x = 0; x < emulator.cols; x++) {
    const cell = emulator.buffer.active.getLine(y)?.getCell(x);
    if (!cell) continue;
    const left = (MARGIN + x * CELL.width).toFixed(1);
    const colour = palette[cell.isFgDefault() ? 7 : cell.getFgColor()];
    if (cell.isInverse()) {
      backgrounds.push(
        `<rect x="${left}" y="${top}" width="${CELL.width + 0.5}" height="${CELL.height}" fill="${colour}"/>`,
      );
    }
    if (!cell.getChars().trim()) continue;
    const weight = cell.isBold() ? ' font-weight="bold"' : '';
    const style = `fill="${cell.isInverse() ? palette[0] : colour}"${weight}${cell.isDim() ? ' opacity=".6"' : ''}`;
    if (runs.at(-1)?.style !== style) runs.push({ style, xs: [], text: '' });
    const run = runs.at(-1) as Run;
    run.xs.push(left);
    run.text += escaped(cell.getChars());
  }
  const texts = runs.map(({ style, xs, text }) => `<text x="${xs.join(' ')}" y="${top + 14}" ${style}>${text}</text>`);
  return [...backgrounds, ...texts];
}

export function svgOf(app: TerminalApp, title: string, palette: Palette): string {
  const { cols, rows } = app.emulator;
  const size = `viewBox="0 0 ${Math.round(cols * CELL.width + 2 * MARGIN)} ${rows * CELL.height + 2 * MARGIN}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${FONT}>`,
    `<title>${title}</title>`,
    `<rect width="100%" height="100%" rx="8" fill="${palette[0]}"/>`,
    ...app.lines.flatMap((_, y) => shapesOfRow(app, y, palette)),
    '</svg>\n',
  ].join('\n');
}
