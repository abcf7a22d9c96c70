import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import type { Workspace } from '../workspace/workspace.ts';
import { type Part, parseCommand, valuesOf, type Word } from './parse-command.ts';
import { type Reading, readingOf } from './readers.ts';

export interface ShellFacts {
  cwd: string;
  /** Whether the shell has a function of this name. */
  defines(name: string): boolean;
}

const MOST_FOLDERS = 16;

const exists = (path: string) => !path.includes('\0') && existsSync(path);
const programOf = (part: Part | undefined) => part?.words[0]?.value ?? '';

/** A folder can be made to look like a bare repository, whose configuration names programs for git to run. */
function isInBareRepository(folder: string): boolean {
  if (folder === dirname(folder) || exists(join(folder, '.git'))) return false;
  return exists(join(folder, 'HEAD')) || isInBareRepository(dirname(folder));
}

/** A parsed command in the shell that would run it, and the paths that its words can mean there. */
export class CommandLine {
  readonly parts: Part[];
  /** Files that redirections read, and write. */
  readonly reads: Word[];
  readonly writes: Word[];
  readonly error: string | undefined;
  /** Whether its words do not tell all that it does, or where. */
  isOpaque: boolean;
  /** Wherever its `cd`s can lead. Which of them happen is not known, so a path is judged from each. */
  folders: string[];
  readonly #shell: ShellFacts;
  readonly #workspace: Workspace;

  constructor(command: string, shell: ShellFacts, workspace: Workspace) {
    const { parts, reads, writes, loops = false, opaque, error } = parseCommand(command);
    // A closing `cd` leads to nothing in this command, and the next is judged from where it really starts.
    const endsInCd = parts.length > 1 && programOf(parts.at(-1)) === 'cd' && !loops && !reads.length && !writes.length;
    this.parts = endsInCd ? parts.slice(0, -1) : parts;
    this.reads = reads;
    this.writes = writes;
    this.error = error;
    this.isOpaque = opaque;
    this.folders = [shell.cwd];
    this.#shell = shell;
    this.#workspace = workspace;
    for (const part of this.parts) {
      if (programOf(part) === 'cd' || programOf(part) === 'pushd') this.#follow(part, loops);
    }
  }

  /** The parts that are not known to only read. */
  get acting(): Part[] {
    return this.parts.filter((part) => !part.inner && !this.readingOf(part));
  }

  /** Whether a redirection reads a device, which can be a network connection, or a file that it does not name. */
  get readsUnknown(): boolean {
    return this.reads.some(({ value }) => !value || value.startsWith('/dev/'));
  }

  get onlyReads(): boolean {
    return !this.acting.length && !this.writes.length && !this.isOpaque && !this.error && !this.readsUnknown;
  }

  isFunction(part: Part): boolean {
    return this.#shell.defines(programOf(part));
  }

  /** What a part reads, if that is certainly all that it does. */
  readingOf(part: Part): Reading | undefined {
    if (this.isFunction(part)) return undefined;
    if (valuesOf(part)[0] === 'git' && this.folders.some(isInBareRepository)) return undefined;
    return readingOf(part.words);
  }

  /** Whether or not they exist. */
  pathsOf({ value }: Word): string[] {
    return value === undefined ? [] : this.folders.map((folder) => this.#workspace.absolute(value, folder));
  }

  /** The existing paths that these words can mean, also as in `--file=x` and `-fx`. */
  named(words: Word[]): string[] {
    const forms = words.flatMap(({ value = '' }) =>
      value.startsWith('-') ? [value.slice(2), value.slice(value.indexOf('=') + 1)] : [value],
    );
    return forms.flatMap((value) => (value ? this.pathsOf({ value }) : [])).filter(exists);
  }

  /** The patterns among these words, as absolute paths. */
  globs(words: Word[]): string[] {
    return words.flatMap((word) => (word.glob ? this.pathsOf(word) : []));
  }

  /** The existing folders in which the patterns among these words look. */
  globbedFolders(words: Word[]): string[] {
    return this.globs(words)
      .map((glob) => picomatch.scan(glob).base)
      .filter(exists);
  }

  #follow({ words: [, ...args] }: Part, isInLoop: boolean): void {
    const target = args.find(({ value = '' }) => !/^-[LPe-]$/.test(value)) ?? { value: '~' };
    const folders = [...new Set([...this.folders, ...this.pathsOf(target).filter(exists)])];
    if (isInLoop || target.glob || target.value === '-' || folders.length > MOST_FOLDERS) this.isOpaque = true;
    this.folders = folders.slice(0, MOST_FOLDERS);
  }
}
