// What the sandbox closes of the machine, and what of that must stay in sight for anything to run.
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { isUnder } from '../../base/paths.ts';
import { existing, isFolder } from './existing.ts';
import { type View, viewsOf } from './plan.ts';

/** Everybody's home folders, on Linux, on macOS and under WSL. */
const HOMES = ['/home', '/root', '/Users', '/mnt/c/Users'];
const READ_BY_ROOT_ALONE = ['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/ssl/private'];
/** Links that lead into /run, where the host's sockets are too. */
const SYSTEM_LINKS = ['/run/current-system', '/run/wrappers', '/run/opengl-driver', '/etc/resolv.conf'];
const TOP_FOLDER_IN_TMP = /^(\/var)?\/tmp\/[^/]+/;

export function closedViews(scratch: string, canMount: boolean): View[] {
  const homes = viewsOf('closed', existing(HOMES));
  if (!canMount) return homes;
  const tmp = `${scratch}/tmp`;
  const rootsOwn = process.getuid?.() === 0 ? existing(READ_BY_ROOT_ALONE) : [];
  return [
    ...homes,
    ...rootsOwn.map(
      (path): View => (isFolder(path) ? { path, sight: 'closed' } : { path, sight: 'read-only', source: '/dev/null' }),
    ),
    ...viewsOf('closed', existing(['/run'])),
    ...existing(['/tmp', '/var/tmp']).map((path): View => ({ path, sight: 'private', source: tmp, writes: tmp })),
  ];
}

/** A command with a terminal runs Node with this library inside the sandbox. */
function terminalLibrary(): string[] {
  try {
    return [dirname(createRequire(import.meta.filename).resolve('node-pty/package.json'))];
  } catch {
    return [];
  }
}

/** What Tarn itself runs inside the sandbox. */
export function essentials(): string[] {
  const links = SYSTEM_LINKS.filter((path) => isUnder(path, '/run') && existing([path]).length);
  return [...links, ...existing([...SYSTEM_LINKS, process.execPath, import.meta.dirname, ...terminalLibrary()])];
}

/** Work that is unpacked in /tmp tends to have its parts side by side, so the whole top folder stays in sight. */
export const topFoldersInTmp = (paths: string[]): string[] =>
  paths.flatMap((path) => TOP_FOLDER_IN_TMP.exec(path)?.[0] ?? []);
