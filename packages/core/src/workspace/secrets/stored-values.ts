// A command can print a password without the name of its setting, and then nothing in the output marks it. So Tarn
// collects what looks like a secret in the workspace's untracked files, to know such a value when it sees it.
import { Pacer } from '../../base/pacer.ts';
import type { Secret } from '../../base/redact.ts';
import type { Workspace } from '../workspace.ts';
import { isCode, type SecretFiles } from './files.ts';
import { likelyLines } from './likely-lines.ts';
import { suspectsIn } from './suspects.ts';
import { type TextFile, textsAmong, untrackedTexts } from './untracked-texts.ts';

/** Files are searched smallest first, up to this many bytes in all. */
const MOST_BYTES = 256 * 2 ** 20;
const SLICE_MS = 10;

interface Searched {
  changedAt: number;
  suspects: Secret[];
}

interface StoredValuesParts {
  workspace: Workspace;
  secretFiles: SecretFiles;
  git(): string | undefined;
}

function smallestAmong(files: TextFile[]): TextFile[] {
  let bytes = 0;
  return files
    .toSorted((a, b) => a.size - b.size)
    .filter(({ size }) => {
      bytes += size;
      return size > 0 && bytes <= MOST_BYTES;
    });
}

function suspectsAmong(lines: string[] | undefined, path: string): Secret[] {
  return lines?.length ? suspectsIn(lines.join('\n'), isCode(path) ? 'code' : 'settings') : [];
}

export class StoredValues {
  readonly #parts: StoredValuesParts;
  readonly #stop = new AbortController();
  readonly #byFile = new Map<string, Searched>();
  /** The files that may have changed since they were searched, or since all files were. */
  #doubted = new Set<string>();
  #isCollected = false;
  #work: Promise<void> = Promise.resolve();

  constructor(parts: StoredValuesParts) {
    this.#parts = parts;
  }

  /** Those whose value stands in this text. An interrupt does not end the wait, since the text is recorded anyway. */
  async foundIn(text: string): Promise<Secret[]> {
    this.collect();
    this.#enqueue(() => this.#searchDoubted());
    await this.#work;
    return [...this.#byFile.values()].flatMap(({ suspects }) => suspects.filter(({ value }) => text.includes(value)));
  }

  /** Begins to search all untracked files. It does nothing again until `expire` has been called. */
  collect(): void {
    if (this.#isCollected) return;
    this.#isCollected = true;
    this.#doubted.clear();
    this.#enqueue(() => this.#searchAll());
  }

  /** For a file that may have changed. */
  doubt(path: string): void {
    if (this.#isCollected) this.#doubted.add(path);
  }

  expire(): void {
    this.#isCollected = false;
  }

  close(): void {
    this.#stop.abort();
  }

  #enqueue(work: () => Promise<void>): void {
    // It fails only once the session has been closed.
    this.#work = this.#work.then(work).catch(() => {});
  }

  async #searchAll(): Promise<void> {
    const { workspace, git } = this.#parts;
    const listings = await Promise.all(workspace.folders.map((folder) => untrackedTexts(git(), folder)));
    const files = listings.flat();
    const present = new Set(files.map(({ path }) => path));
    for (const path of this.#byFile.keys()) if (!present.has(path)) this.#byFile.delete(path);
    await this.#search(files);
  }

  #searchDoubted(): Promise<void> {
    const paths = this.#parts.secretFiles.maybePrivateAmong([...this.#doubted]);
    this.#doubted = new Set();
    return this.#search(textsAmong(paths));
  }

  async #search(files: TextFile[]): Promise<void> {
    const hasChanged = ({ path, changedAt }: TextFile) => this.#byFile.get(path)?.changedAt !== changedAt;
    const changed = smallestAmong(files).filter(hasChanged);
    const linesByFile = await likelyLines(this.#parts.workspace, changed, this.#stop.signal);
    const pacer = new Pacer(SLICE_MS, this.#stop.signal);
    for (const { path, changedAt } of changed) {
      this.#byFile.set(path, { changedAt, suspects: suspectsAmong(linesByFile.get(path), path) });
      if (pacer.isDue) await pacer.pause();
    }
  }
}
