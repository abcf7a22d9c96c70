import { readFile } from 'node:fs/promises';
import { getDocumentProxy } from 'unpdf';
import { printable } from '../../base/printable.ts';
import { megabytes } from '../../base/wording.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import { statFile } from '../edit/checks.ts';
import { type Page, readParts } from './page.ts';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

const SIZE_LIMIT = 256 * 2 ** 20;
/** PDF.js would otherwise print its warnings on the user's terminal. */
const ERRORS_ONLY = 0;
const NO_TEXT =
  '(No text could be read. To see a scan or a drawing, make an image of the page, as with pdftoppm, and read that.)';

async function open(real: string, shown: string): Promise<Pdf> {
  if (statFile(real, shown).size > SIZE_LIMIT) {
    throw new Error(`${shown} is over the ${megabytes(SIZE_LIMIT)} limit for PDFs. Use a shell command.`);
  }
  try {
    return await getDocumentProxy(new Uint8Array(await readFile(real)), { verbosity: ERRORS_ONLY });
  } catch (error) {
    const isLocked = (error as Error).name === 'PasswordException';
    throw new Error(isLocked ? `${shown} needs a password.` : `${shown} is a damaged PDF: ${messageOf(error)}`);
  }
}

async function textOfPage(pdf: Pdf, number: number): Promise<string> {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent();
  const pieces = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : ''));
  return `[Page ${number}]\n${printable(pieces.join('')).trim() || NO_TEXT}`;
}

export async function readPdf(real: string, shown: string, page: Page): Promise<ToolOutput> {
  const pdf = await open(real, shown);
  try {
    const textOf = (number: number) => textOfPage(pdf, number);
    const { output } = await readParts({ shown, unit: 'page', total: pdf.numPages, textOf }, page);
    return output;
  } finally {
    await pdf.loadingTask.destroy();
  }
}
