// What the file tools call. It is one module so that it loads as one chunk, when the first of them runs.
import type { ToolOutput } from '../protocol/index.ts';
import { looksLikeImage, readImage } from './edit/image.ts';
import { readPage } from './edit/read-page.ts';

export { createFile, insertLines, replaceInFile, writeFile } from './edit/edit.ts';
export { listFiles } from './search/list.ts';
export { searchFiles } from './search/search.ts';

export async function viewFile(...[context, path, page]: Parameters<typeof readPage>): Promise<ToolOutput> {
  const found = looksLikeImage(path) && readImage(context.workspace.resolve(path), path);
  if (!found) return readPage(context, path, page);
  return {
    text: `${path}, an image of ${found.size} pixels.`,
    headline: `image, ${found.size}`,
    images: [found.image],
  };
}
