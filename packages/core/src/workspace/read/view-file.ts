import { readFileSync } from 'node:fs';
import type { ToolOutput } from '../../protocol/index.ts';
import { statFile } from '../edit/checks.ts';
import type { FileContext } from '../file-context.ts';
import { startOf } from './encoding.ts';
import { fitImage, IMAGE_FILE_LIMIT, tooLarge } from './image.ts';
import { readLines } from './lines.ts';
import { isNotebook, readNotebook } from './notebook.ts';
import type { Page } from './page.ts';

/** How each kind of file starts, with one character for each byte. */
const IMAGE_SIGNATURE = /^(\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP)/s;
const PDF_SIGNATURE = /^(\xef\xbb\xbf)?\s*%PDF-\d/;

async function viewImage(real: string, shown: string, fileSize: number): Promise<ToolOutput | undefined> {
  if (fileSize > IMAGE_FILE_LIMIT) throw tooLarge(shown);
  const fitted = await fitImage(readFileSync(real), shown);
  if (!fitted) return undefined;
  const { image, size, scaledTo } = fitted;
  const text = `${shown}, an image of ${size} pixels${scaledTo ? `, shown at ${scaledTo}` : ''}.`;
  return { text, headline: `image, ${size}`, images: [image] };
}

/** Shows a file in the form that suits its content. */
export async function viewFile(context: FileContext, path: string, page: Page): Promise<ToolOutput> {
  const real = context.workspace.resolve(path);
  const { size } = statFile(real, path);
  const start = startOf(real).toString('latin1');
  if (PDF_SIGNATURE.test(start)) return (await import('./pdf.ts')).readPdf(real, path, page);
  const image = IMAGE_SIGNATURE.test(start) ? await viewImage(real, path, size) : undefined;
  const cells = isNotebook(real) ? await readNotebook(context, path, page) : undefined;
  return image ?? cells ?? readLines(context, path, page);
}
