// A command can print a password without the name of its setting, and then nothing in the output marks it. So Tarn
// collects what looks like a secret in the workspace's untracked files, to know such a value when it sees it.
import { resolve } from 'node:path';
import { addTo } from '../../base/lists.ts';
import { Pacer } from '../../base/pacer.ts';
import type { Secret } from '../../base/redact.ts';
import type { Workspace } from '../workspace.ts';
import { isCode } from './files.ts';
import { suspectsIn } from './suspects.ts';
import { type TextFile, untrackedTexts } from './untracked-texts.ts';

/** Files are searched smallest first, up to this many bytes in all. */
const MOST_BYTES = 256 * 2 ** 20;
/** Only the lines that match this are looked at closely. Longer ones than these are minified code, or data. */
const SEARCH = [
  String.raw`--regexp=(?i-u)(pass|pwd|secret|token|auth|key|://.*@).*[:=>"' ].*(\d|\S{24})|://\S*\d\S*@`,
  '--max-columns=2000',
  '--max-count=500',
  '--with-filename',
  // A notice about a binary file would come in another form than a match does.
  '--text',
];
const SLICE_MS = 10;

interface Searched {
  changedAt: number;
  suspects: Secret[];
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
  return lines ? suspectsIn(lines.join('\n'), isCode(path) ? 'code' : 'settings') : [];
}

export class StoredValues {
  readonly #workspace: Workspace;
  readonly #git: () => string | undefined;
  readonly #stop = new AbortController();
  #byFile = new Map<string, Searched>();
  #update: Promise<void> | undefined;

  constructor(workspace: Workspace, git: () => string | undefined) {
    this.#workspace = workspace;
    this.#git = git;
  }

  /** Those whose value stands in this text. An interrupt does not end the wait, since the text is recorded anyway. */
  async foundIn(text: string): Promise<Secret[]> {
    await this.update();
    return [...this.#byFile.values()].flatMap(({ suspects }) => suspects.filter(({ value }) => text.includes(value)));
  }

  /** Does nothing again until `expire` has been called, unless it fails. */
  update(): Promise<void> {
    this.#update ??= this.#searchChangedFiles().catch(() => this.expire());
    return this.#update;
  }

  expire(): void {
    this.#update = undefined;
  }

  close(): void {
    this.#stop.abort();
  }

  async #searchChangedFiles(): Promise<void> {
    const listings = await Promise.all(this.#workspace.folders.map((folder) => untrackedTexts(this.#git(), folder)));
    const files = smallestAmong(listings.flat());
    const changed = files.filter(({ path, changedAt }) => this.#byFile.get(path)?.changedAt !== changedAt);
    const linesByFile = await this.#matchingLines(changed);
    const pacer = new Pacer(SLICE_MS, this.#stop.signal);
    const byFile = new Map<string, Searched>();
    for (const { path, changedAt } of files) {
      const known = this.#byFile.get(path);
      const lines = linesByFile.get(path);
      byFile.set(path, known?.changedAt === changedAt ? known : { changedAt, suspects: suspectsAmong(lines, path) });
      if (pacer.isDue) await pacer.pause();
    }
    this.#byFile = byFile;
  }

  async #matchingLines(files: TextFile[]): Promise<Map<string, string[]>> {
    const linesByFile = new Map<string, string[]>();
    if (!files.length) return linesByFile;
    const workspace = this.#workspace;
    const { rg } = await import('../search/rg.ts');
    const targets = files.map(({ path }) => workspace.display(path));
    await rg(workspace, { targets, args: SEARCH, signal: this.#stop.signal }, (file, line) => {
      addTo(linesByFile, resolve(workspace.root, file), line.toString());
      return true;
    });
    return linesByFile;
  }
}
