// Jupyter notebooks, format 4.
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { settled } from '../../base/printable.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import { digestOf } from '../edit/bytes.ts';
import { EDIT_LIMIT, statFile } from '../edit/checks.ts';
import type { FileContext } from '../file-context.ts';

import { decode } from './encoding.ts';
import { type Page, readParts } from './page.ts';

/** Plots make a notebook large, and the whole of it must be parsed. */
const SIZE_LIMIT = 4 * EDIT_LIMIT;
const OUTPUT_CHARS = 2000;
const INLINE_DATA = /(data:[\w/+.-]+;base64,)[\w+/=]{200,}/g;

/** Text is stored either whole or as a list of lines. */
const Text = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(''))]);

const CellOutput = z.object({
  text: Text.optional(),
  data: z.record(z.string(), z.unknown()).default({}),
  ename: z.string().optional(),
  evalue: z.string().optional(),
  traceback: z.array(z.string()).default([]),
});
const Cell = z.object({ cell_type: z.string(), source: Text.default(''), outputs: z.array(CellOutput).default([]) });
type Cell = z.infer<typeof Cell>;

export const isNotebook = (path: string): boolean => /\.ipynb$/i.test(path);

/** Undefined if the text is no notebook, as after a merge conflict. */
export function cellsOf(json: string): Cell[] | undefined {
  try {
    return z.object({ cells: z.array(Cell) }).parse(JSON.parse(json)).cells;
  } catch {
    return undefined;
  }
}

function withoutMiddle(text: string): string {
  if (text.length <= OUTPUT_CHARS) return text;
  const half = OUTPUT_CHARS / 2;
  return `${text.slice(0, half)}\n[${text.length - OUTPUT_CHARS} characters left out]\n${text.slice(-half)}`;
}

function describeOutput({ text, data, ename, evalue, traceback }: z.infer<typeof CellOutput>): string {
  if (ename) return traceback.join('\n') || `${ename}: ${evalue}`;
  const words = text ?? Text.safeParse(data['text/plain'] ?? data['text/markdown']).data;
  const unshown = Object.keys(data).filter((type) => words === undefined || type.startsWith('image/'));
  return [words?.trimEnd(), ...unshown.map((type) => `(${type}, not shown)`)].filter(Boolean).join('\n');
}

function describeCell({ cell_type, source, outputs }: Cell, number: number): string {
  const lines = [`[Cell ${number}, ${cell_type}]`, source.replace(INLINE_DATA, '$1…')];
  if (outputs.length) lines.push('[Output]', withoutMiddle(settled(outputs.map(describeOutput).join('\n'))));
  return lines.join('\n');
}

/** Undefined if the file cannot be read as a notebook. */
export async function readNotebook(context: FileContext, path: string, page: Page): Promise<ToolOutput | undefined> {
  const real = context.workspace.resolve(path);
  if (statFile(real, path).size > SIZE_LIMIT) return undefined;
  const bytes = readFileSync(real);
  const texts = cellsOf(decode(bytes))?.map((cell, index) => describeCell(cell, index + 1));
  if (!texts) return undefined;
  const total = texts.length;
  const textOf = (number: number) => texts[number - 1] ?? '';
  const { output, last, cut } = await readParts({ shown: path, unit: 'cell', total, textOf }, page);
  context.seen.noteRead(real, digestOf(bytes), { first: page.first ?? 1, last, total, cut });
  return output;
}
