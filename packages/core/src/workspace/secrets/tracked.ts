import { createHash } from 'node:crypto';
import { dirname } from 'node:path';
import { askGit } from '../../base/ask-git.ts';
import { findRepository } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { STAND_IN } from './names.ts';

/** With more paths than this, listing the whole index is quicker than naming them. */
const MOST_NAMED = 100;

/** A file whose stand-in was committed is still a secret. */
const standInBlob = () => createHash('sha1').update(`blob ${STAND_IN.length}\0${STAND_IN}`).digest('hex');

/** Remembers which paths git tracks. A folder counts as tracked if anything in it is. */
export class TrackedFiles {
  readonly #git: () => string | undefined;
  readonly #answers = new Map<string, boolean>();

  constructor(git: () => string | undefined) {
    this.#git = git;
  }

  hasAnswerFor(path: string): boolean {
    return this.#answers.has(path);
  }

  untrackedAmong(paths: string[]): string[] {
    const unknown = paths.filter((path) => !this.#answers.has(path));
    const tracked = this.#askGit(unknown);
    for (const path of unknown) this.#answers.set(path, tracked.has(path));
    return paths.filter((path) => !this.#answers.get(path));
  }

  /** What was untracked stays so, or a command could uncover a secret file with `git add`. */
  forgetTracked(): void {
    for (const [path, isTracked] of this.#answers) if (isTracked) this.#answers.delete(path);
  }

  #askGit(paths: string[]): Set<string> {
    const folders = [...new Set(paths.map(dirname))];
    const tops = new Set(folders.flatMap((folder) => findRepository(folder)?.top ?? []));
    const tracked = new Set<string>();
    for (const top of tops) {
      const named = paths.length > MOST_NAMED ? [] : paths.filter((path) => isUnder(path, top));
      const listing = askGit(this.#git(), top, ['ls-files', '--stage', '-z', '--', ...named]);
      const standIn = standInBlob();
      for (const entry of listing.split('\0').filter((each) => each && !each.includes(standIn))) {
        const file = entry.slice(entry.indexOf('\t') + 1);
        for (let path = file; path !== '.' && !tracked.has(`${top}/${path}`); path = dirname(path))
          tracked.add(`${top}/${path}`);
      }
    }
    return tracked;
  }
}
