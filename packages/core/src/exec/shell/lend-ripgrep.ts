import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../base/shell-quote.ts';

/**
 * Many models search with `rg` without looking whether it is installed. This gives a last line for the command's script
 * that lends it Tarn's own where there is none. That is a copy in `folder`, since a sandbox may hide Tarn's files.
 */
export async function lendRipgrep(command: string, folder: string): Promise<string> {
  if (!/\brg\b/.test(command)) return '';
  const { rgPath } = await import('@vscode/ripgrep');
  const copy = join(folder, 'rg');
  if (!existsSync(copy)) copyFileSync(rgPath, copy);
  return `\ncommand -v rg >/dev/null || hash -p ${shellQuote(copy)} rg`;
}
