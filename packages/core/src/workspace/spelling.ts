import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Only a path with one of these characters can be spelled in two ways that look the same. */
const HAS_LOOKALIKES = /[ '\u0080-\uffff]/;

/** macOS puts a narrow space into the names of screenshots, and stores an accent apart from its letter. */
function asItLooks(name: string): string {
  return name
    .normalize('NFC')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[‘’]/g, "'");
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Where a name in an absolute path does not exist and exactly one that looks the same does, that one is meant. */
export function spelledAsOnDisk(path: string): string {
  if (!HAS_LOOKALIKES.test(path) || existsSync(path)) return path;
  const folder = spelledAsOnDisk(dirname(path));
  const name = basename(path);
  if (!HAS_LOOKALIKES.test(name)) return join(folder, name);
  const looks = asItLooks(name);
  const [twin, another] = namesIn(folder).filter((each) => asItLooks(each) === looks);
  return join(folder, twin && !another ? twin : name);
}
