// A project's sessions and checkpoints are kept under its path. This lets them follow a folder that is renamed or moved.
import { existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectName } from '../base/paths.ts';
import { smallText } from '../base/read-text.ts';

const KEPT_BY_PATH = ['checkpoints', 'sessions'];

/** Holds where a folder was last seen. A move keeps a folder's inode and time of birth, and a new folder differs in one. */
function noteFor(data: string, folder: string): string | undefined {
  const stats = statSync(folder, { bigint: true, throwIfNoEntry: false });
  return stats?.birthtimeNs ? join(data, 'folders', `${stats.ino}-${stats.birthtimeNs}`) : undefined;
}

export function rememberFolder(data: string, folder: string): void {
  const note = noteFor(data, folder);
  if (!note || smallText(note) === folder) return;
  mkdirSync(dirname(note), { recursive: true, mode: 0o700 });
  writeFileSync(note, folder, { mode: 0o600 });
}

/** If this folder was last seen at a path that no longer exists, what Tarn kept for that path becomes this one's. */
export function followMovedFolder(data: string, folder: string): void {
  const note = noteFor(data, folder);
  const before = note && smallText(note);
  if (!before || existsSync(before)) return;
  const moves = KEPT_BY_PATH.map((kind) => ({
    from: join(data, kind, projectName(before)),
    to: join(data, kind, projectName(folder)),
  })).filter(({ from }) => existsSync(from));
  // What an earlier folder of this name has left is not mixed with it.
  if (moves.some(({ to }) => existsSync(to))) return;
  for (const { from, to } of moves) renameSync(from, to);
  rememberFolder(data, folder);
}
