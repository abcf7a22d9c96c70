// File managers, backups and people leave files such as `.DS_Store` in Tarn's folders. So code that lists one of those
// folders asks for the kind of entry that it stores there.
import { existsSync, readdirSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';

function entriesIn(folder: string, isWanted: (name: string, stats: Stats) => boolean): string[] {
  const names = existsSync(`${folder}/`) ? readdirSync(folder) : [];
  // A link may lead nowhere, and another Tarn may be removing entries.
  const wanted = names.filter((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats && isWanted(name, stats);
  });
  return wanted.map((name) => join(folder, name));
}

/** The paths of the folders in a folder. None if it does not exist. */
export const subfolders = (folder: string): string[] => entriesIn(folder, (_, stats) => stats.isDirectory());

/** The paths of the regular files in a folder whose names match. None if it does not exist. */
export const filesNamed = (folder: string, pattern: RegExp): string[] =>
  entriesIn(folder, (name, stats) => stats.isFile() && pattern.test(name));
