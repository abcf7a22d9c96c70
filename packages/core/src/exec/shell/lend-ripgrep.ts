import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../base/shell-quote.ts';

/**
 * Many models search with `rg` before they look whether it is there. Gives the line of bash that lends them Tarn's
 * own where the machine has none. It is copied to `folder`, since a sandbox may hide the place where Tarn is installed.
 */
export async function lendRipgrep(folder: string): Promise<string> {
  const { rgPath } = await import('@vscode/ripgrep');
  const copy = join(folder, 'rg');
  if (!existsSync(copy)) copyFileSync(rgPath, copy);
  return `command -v rg >/dev/null || hash -p ${shellQuote(copy)} rg`;
}
