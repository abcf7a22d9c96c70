import type { Stats } from 'node:fs';
import { Opener, READ } from './opener.ts';
import { linkTarget, onDisk, statOf } from './paths.ts';
import { isDiskFull, type Store } from './store/store.ts';
import { modeOf, unkeptVersion, type Version } from './version.ts';

function storeFile(store: Store, path: string, stats: Stats): Version {
  const opener = new Opener();
  try {
    opener.open(path, stats, READ);
    return { type: 'file', mode: modeOf(stats), ref: store.putFile(onDisk(path), stats), mtime: stats.mtimeMs };
  } finally {
    opener.close();
  }
}

/** The version of what `stats` describes, with a file's content put in the store. Sockets and pipes have none. */
export function readVersion(store: Store, path: string, stats: Stats | undefined): Version | undefined {
  if (!stats) return undefined;
  if (stats.isDirectory()) return { type: 'folder', mode: modeOf(stats) };
  try {
    if (stats.isSymbolicLink()) return { type: 'link', target: linkTarget(path) };
    return stats.isFile() ? storeFile(store, path, stats) : undefined;
  } catch (error) {
    const hasJustGone = (error as NodeJS.ErrnoException).code === 'ENOENT' && !statOf(path);
    return hasJustGone ? undefined : unkeptVersion(stats, isDiskFull(error) ? 'size' : 'unreadable');
  }
}
