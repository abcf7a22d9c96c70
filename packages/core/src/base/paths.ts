import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

export const isUnder = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);

export const isUnderAny = (path: string, folders: readonly string[]): boolean =>
  folders.some((folder) => isUnder(path, folder));

/** Leaves out each path that lies under another of them. */
export function outermost(paths: readonly string[]): string[] {
  const distinct = [...new Set(paths)];
  return distinct.filter((path) => !distinct.some((other) => other !== path && isUnder(path, other)));
}

/** Follows links, also where the path's end does not exist yet. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    const parent = realPath(dirname(path));
    const dangling = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return dangling ? realPath(resolve(parent, readlinkSync(path))) : join(parent, basename(path));
  }
}

/** Replaces a folder's path, but not the start of a longer name. */
export const movePaths = (text: string, from: string, to: string): string =>
  text.replace(new RegExp(`(?<![\\w.-])${from.replace(/\W/g, '\\$&')}(?![\\w.-])`, 'g'), () => to);

/** A short name for a folder that is the same every time, and differs from that of any other folder. */
export function projectName(cwd: string): string {
  let hash = 0xcbf29ce484222325n; // FNV-1a, which spares start-up the loading of node:crypto
  for (const byte of Buffer.from(cwd)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return `${basename(cwd).replace(/\W/g, '_').slice(0, 40)}-${hash.toString(36)}`;
}
