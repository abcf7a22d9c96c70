import { chmodSync, type Stats } from 'node:fs';
import { onDisk } from './paths.ts';
import { modeOf } from './version.ts';

export const READ = 0o400;
export const LIST = 0o500;
export const ALTER = 0o700;

/** Lends the owner the rights that a mode withholds. A command can do the same, so a mode keeps nothing safe. */
export class Opener {
  readonly #modes = new Map<string, number>();

  open(path: string, stats: Stats, rights: number): void {
    if ((stats.mode & rights) === rights) return;
    // Root needs no rights, and nobody else can change the mode of another's file.
    if (stats.uid === 0 || stats.uid !== process.getuid?.()) return;
    try {
      chmodSync(onDisk(path), modeOf(stats) | rights);
      if (!this.#modes.has(path)) this.#modes.set(path, modeOf(stats));
    } catch {
      // The disk is read-only. Whatever needed the rights fails by itself.
    }
  }

  /** The mode that a path had before it was opened. */
  trueMode(path: string, stats: Stats): number {
    return this.#modes.get(path) ?? modeOf(stats);
  }

  /** Has a path end with this mode. */
  closeWith(path: string, mode: number): void {
    this.#modes.set(path, mode);
  }

  /** Puts the modes back, the innermost first. */
  close(): void {
    for (const [path, mode] of [...this.#modes].sort(([a], [b]) => b.length - a.length)) {
      try {
        chmodSync(onDisk(path), mode);
      } catch {
        // It has been removed or moved since.
      }
    }
    this.#modes.clear();
  }

  /** For a path that is about to be removed, so that nothing else in its place gets its mode. */
  forget(path: string): void {
    this.#modes.delete(path);
  }
}
