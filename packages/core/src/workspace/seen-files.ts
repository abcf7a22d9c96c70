/** How well an agent knows a file as it is now. */
export type Knowledge = 'whole' | 'part' | 'outdated' | 'none';

const ALL_LINES = Number.POSITIVE_INFINITY;

/** What one agent has read or written, so that it never overwrites what it has not seen. Paths are resolved. */
export class SeenFiles {
  /** The digest of each file's content, and how many lines from its top the agent knows. */
  readonly #files = new Map<string, { digest: string; lines: number }>();

  /** Whether the agent has seen any version of the file. */
  has(path: string): boolean {
    return this.#files.has(path);
  }

  knowledgeOf(path: string, digest: string): Knowledge {
    const seen = this.#files.get(path);
    if (!seen) return 'none';
    if (seen.digest !== digest) return 'outdated';
    return seen.lines === ALL_LINES ? 'whole' : 'part';
  }

  /** Pages add up to the whole file only if they are read in order, with no line cut short. */
  noteRead(path: string, digest: string, page: { first: number; last: number; total: number; cut: boolean }): void {
    const before = this.#files.get(path);
    const known = before?.digest === digest ? before.lines : 0;
    const lines = page.first <= known + 1 && !page.cut ? Math.max(known, page.last) : known;
    this.#files.set(path, { digest, lines: lines >= page.total ? ALL_LINES : lines });
  }

  /** An edit to one part does not mean that the agent knows the rest. */
  noteWritten(path: string, digest: string, before: Knowledge): void {
    if (before === 'whole') this.#files.set(path, { digest, lines: ALL_LINES });
    if (before === 'part') this.#files.set(path, { digest, lines: 0 });
  }

  /** For when the text of the files has left the conversation. A later change to one is still noticed. */
  forgetContent(): void {
    for (const seen of this.#files.values()) seen.lines = 0;
  }

  clear(): void {
    this.#files.clear();
  }
}
