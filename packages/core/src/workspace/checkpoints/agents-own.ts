import { basename } from 'node:path';
import { absolutePath, statOf } from './paths.ts';
import { type Change, isUnkept, same, type Version } from './version.ts';
import { CLOCK_LAG_MS } from './walk-tree.ts';

/** What the agent has made itself, and the sandbox therefore need not keep from it. */
export class AgentsOwn {
  readonly #root: string;
  /** For the whole session: its files and repositories as it left them, with the start of the step that made each. */
  readonly #made = new Map<string, { version: Version; since: number }>();
  /** For this turn: the folders of git's that it has made, and the ids of what it has made too large to keep. */
  readonly #inThisTurn = new Set<string>();
  #stepBegan = 0;

  constructor(root: string) {
    this.#root = root;
  }

  beginStep(): void {
    this.#stepBegan = Date.now();
  }

  note(changes: Change[]): void {
    const unkeptBefore = new Set(changes.flatMap(({ before }) => (isUnkept(before) ? before.id : [])));
    for (const { path, gitDir, before, after, contested } of changes) {
      if (path === gitDir && !before) this.#inThisTurn.add(path);
      const isNewlyUnkept = isUnkept(after) && !unkeptBefore.has(after.id) && !contested;
      if (isNewlyUnkept && (before || !this.#predatesStep(path))) this.#inThisTurn.add(after.id);
      if (gitDir && basename(path) !== '.git') continue;

      const absolute = absolutePath(this.#root, path);
      const earlier = this.#made.get(absolute);
      const isOwn = !contested && (!before || (earlier && same(earlier.version, before)));
      if (after && isOwn) this.#made.set(absolute, { version: after, since: earlier?.since ?? this.#stepBegan });
      else this.#made.delete(absolute);
    }
  }

  /** A repository that it made, or a file that it wrote and nobody has touched since. */
  made(absolute: string): boolean {
    const record = this.#made.get(absolute);
    const stats = record && statOf(absolute);
    // One that it merely moved is older than the step.
    if (!record || !stats || stats.birthtimeMs < record.since - CLOCK_LAG_MS) return false;
    return basename(absolute) === '.git' || (record.version.type === 'file' && record.version.mtime === stats.mtimeMs);
  }

  /** Undo would remove it anyway, so nothing is lost if a later step of the turn destroys it. */
  isFromThisTurn(pathOrId: string): boolean {
    return this.#inThisTurn.has(pathOrId);
  }

  endTurn(): void {
    this.#inThisTurn.clear();
  }

  /** What is older than the step in which it appeared was moved here, as by the user while a command ran. */
  #predatesStep(path: string): boolean {
    const born = statOf(absolutePath(this.#root, path))?.birthtimeMs ?? 0;
    return born > 0 && born < this.#stepBegan - CLOCK_LAG_MS;
  }
}
