import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { isUnder, realPath } from '../base/paths.ts';
import type { SandboxFacts } from '../exec/sandbox/facts.ts';
import { hostOfUrl } from '../protocol/rules.ts';
import { halfDone } from './half-done.ts';
import { deletesUnnamed, firstAtRisk, rewritesRemote } from './judge-loss.ts';
import { hostRestrictions } from './judge-name.ts';
import { judgePath, pathRestrictions } from './judge-path.ts';
import { type Parsed, type Part, parseCommand, type Word } from './parse-command.ts';
import { onlyEdits, readerOf, ruleFor } from './programs.ts';
import { wordsOf } from './rules.ts';
import { type Objection, type Policy, readOnly, restrictions } from './verdict.ts';

export interface Surroundings {
  cwd: string;
  /** Whether the shell has a function of this name. */
  defines(name: string): boolean;
  /** Why there is no sandbox, if there is none. */
  unconfined?: string;
  /** Set if this command will run in it. */
  sandbox?: SandboxFacts;
  /** Whether each of the command's connections will be judged as it is made. */
  isBehindProxy: boolean;
  /** The absolute paths of the workspace's secret files. */
  secrets(): string[];
  /** The absolute paths that are too large for undo to keep. */
  unkept(): Promise<string[]>;
}

export interface Judgement {
  objections: Objection[];
  effect: 'reads' | 'edits' | 'runs';
  /** The paths that it names and may read, by a rule or once its objections are overruled. */
  readable?: string[];
}

const FOLDERS = 16;
const valuesOf = ({ words }: Part) => words.map(({ value }) => value);
/** A word too long, or that goes through a file, is no path. */
const exists = (path: string) => !path.includes('\0') && existsSync(path);

/** Judges one command line, part by part. */
export class CommandJudge {
  readonly #policy: Policy;
  readonly #around: Surroundings;
  readonly #parsed: Parsed;
  /** Wherever its `cd`s can lead. Which of them happen is not known, so a path is judged from each. */
  #folders: string[];

  constructor(policy: Policy, around: Surroundings, command: string) {
    [this.#policy, this.#around, this.#parsed, this.#folders] = [policy, around, parseCommand(command), [around.cwd]];
    const { parts, reads, writes, loops } = this.#parsed;
    // A closing `cd` leads to nothing in this command, and the next is judged from where it really starts.
    if (!loops && !reads.length && !writes.length && parts.length > 1 && parts.at(-1)?.words[0]?.value === 'cd')
      parts.pop();
    for (const { words } of parts.filter((part) => /^(cd|pushd)$/.test(valuesOf(part)[0] ?? ''))) {
      const target = words.slice(1).find(({ value }) => !/^-[LPe-]$/.test(value ?? '')) ?? { value: '~' };
      this.#folders = [...new Set([...this.#folders, ...this.#paths(target).filter(exists)])];
      this.#parsed.opaque ||= this.#folders.length > FOLDERS || target.value === '-' || Boolean(target.glob || loops);
      this.#folders.length = Math.min(this.#folders.length, FOLDERS);
    }
  }

  /** `asksToRead` are the paths that the call asks to be shown. */
  async judge(asksToRead: string[] = []): Promise<Judgement> {
    const { parts, writes, opaque, error } = this.#parsed;
    const { mode } = this.#policy;
    const acting = parts.filter((part) => !part.inner && !this.#reader(part));
    const reads =
      !acting.length &&
      !writes.length &&
      !opaque &&
      !error &&
      this.#parsed.reads.every(({ value }) => value && !value.startsWith('/dev/'));
    const effect = reads ? 'reads' : acting.every(({ words }) => onlyEdits(words)) ? 'edits' : 'runs';
    const objections = this.#restricted();
    if (mode === 'full') return { objections, effect };
    if (mode === 'read-only' && !reads && !this.#around.sandbox) {
      const part = acting[0] ? `\`${acting[0].words.map(({ value = '…' }) => value).join(' ')}\`` : 'this command';
      return { objections: [readOnly(`${part}, which is not known to only read, with no sandbox to hold it`)], effect };
    }

    const free = mode !== 'ask' && !this.#around.unconfined;
    if (error) objections.push({ answer: free ? 'invalid' : 'ask', reason: `the command cannot be parsed (${error})` });
    const requested = asksToRead.map((path) => this.#policy.workspace.absolute(path, this.#around.cwd));
    const reading = [...this.#reading(free), ...requested.flatMap((path) => judgePath(this.#policy, 'read', path))];
    const readable = [...requested, ...reading.flatMap(({ path }) => path ?? []), ...this.#allowedByRules()];
    objections.push(...reading);
    // Nothing can be lost or half done where nothing can be written.
    if (mode === 'read-only') return { objections, effect, readable };
    objections.push(
      ...this.#rewritingRemotes(),
      ...(this.#around.sandbox ? halfDone(parts, this.#around.sandbox, (value) => this.#named([{ value }])) : []),
    );
    if (!free && !reads && !error) objections.push(...this.#unapproved(acting));
    if (!this.#around.sandbox && !reads && !objections.length) objections.push(...(await this.#riskingUnkept()));
    return { objections, effect, readable };
  }

  #allowedByRules(): string[] {
    const { rules } = this.#policy;
    if (!rules.patterns('allow', 'read').length) return [];
    const words = [...this.#parsed.parts.flatMap((part) => part.words), ...this.#parsed.reads];
    return this.#named(words).filter(
      (path) => rules.path('allow', 'read', realPath(path)) && !judgePath(this.#policy, 'read', path).length,
    );
  }

  #paths({ value }: Word): string[] {
    return value === undefined ? [] : this.#folders.map((folder) => this.#policy.workspace.absolute(value, folder));
  }

  /** The paths that a part's words can mean, also as in `--file=x` and `-fx`. */
  #named(words: Word[]): string[] {
    const forms = words.flatMap(({ value }) =>
      value?.startsWith('-') ? [value.slice(2), value.slice(value.indexOf('=') + 1)] : [value],
    );
    return forms.flatMap((value) => (value ? this.#paths({ value }) : [])).filter(exists);
  }

  #reader({ words }: Part): ReturnType<typeof readerOf> {
    const program = words[0]?.value ?? '';
    // A folder can be made to look like a bare repository, whose configuration names programs for git to run.
    const planted = (folder: string): boolean =>
      folder !== dirname(folder) &&
      !exists(join(folder, '.git')) &&
      (exists(join(folder, 'HEAD')) || planted(dirname(folder)));
    return this.#around.defines(program) || (program === 'git' && this.#folders.some(planted))
      ? undefined
      : readerOf(words);
  }

  #restricted(): Objection[] {
    const [policy, { parts, reads, writes, error }] = [this.#policy, this.#parsed];
    const { rules } = policy;
    const objections = parts.flatMap((part) => restrictions('run', (effect) => rules.command(effect, valuesOf(part))));
    const unknown = error || parts.some(({ words }) => words[0]?.value === undefined || words[0].glob);
    if (unknown && rules.patterns('deny', 'run').length + rules.patterns('ask', 'run').length) {
      objections.push({
        answer: 'ask',
        reason: 'what the command runs cannot be checked against your rules',
        remedy: 'naming the program outright allows it',
      });
    }
    const words = parts.flatMap((part) =>
      part.inner || readerOf(part.words)?.shows === 'nothing' ? [] : part.words.slice(1),
    );
    objections.push(...this.#restrictedHosts(words));
    const has = (kind: string) => rules.patterns('deny', kind).length + rules.patterns('ask', kind).length > 0;
    if (has('read'))
      objections.push(...this.#named([...words, ...reads]).flatMap((path) => pathRestrictions(policy, 'read', path)));
    if (!has('write')) return objections;
    const edited = parts.flatMap((part) =>
      onlyEdits(part.words) && !readerOf(part.words) && valuesOf(part)[0] !== 'git' ? part.words.slice(1) : [],
    );
    return [
      ...objections,
      ...[...edited, ...writes]
        .flatMap((word) => this.#paths(word))
        .flatMap((path) => pathRestrictions(policy, 'write', path)),
    ];
  }

  #restrictedHosts(words: Word[]): Objection[] {
    const urls = words.flatMap(({ value = '' }) => (/^[a-z+]+:\/\//i.test(value) && URL.canParse(value) ? value : []));
    const objections = urls.flatMap((url) => hostRestrictions(this.#policy.rules, hostOfUrl(new URL(url))));
    // The connection itself will ask.
    return this.#around.isBehindProxy ? objections.filter(({ answer }) => answer === 'deny') : objections;
  }

  /** Objections to what the parts that only read would show. */
  #reading(free: boolean): Objection[] {
    // The sandbox has a /proc and a /dev of its own.
    const judge = (path: string) => (free && /^\/(proc|dev)\//.test(path) ? [] : judgePath(this.#policy, 'read', path));
    const objections = this.#named(this.#parsed.reads).flatMap(judge);
    for (const part of this.#parsed.parts) {
      const reader = !part.inner && this.#reader(part);
      if (!reader || reader.shows === 'nothing' || (free && reader.shows === 'names')) continue;
      const args = part.words.slice(1);
      const globs = args.filter(({ glob }) => glob).flatMap((word) => this.#paths(word));
      const named = this.#named(args);
      const bases = globs.map((glob) => picomatch.scan(glob).base).filter(exists);
      const paths = [...(free ? [] : this.#folders), ...named, ...bases];
      objections.push(...paths.flatMap(judge).filter(({ secret }) => !secret || reader.shows === 'content'));
      if (reader.shows !== 'content' || !this.#around.unconfined || !(reader.recurses || globs.length)) continue;
      // With no sandbox to hide them, a search or a pattern would take in secret files. By itself rg skips dotfiles.
      const skipsDots =
        valuesOf(part)[0] === 'rg' && !args.some(({ value = '' }) => /^-\w*[ug.]|^--(hidden|unres|i?glob)/.test(value));
      // Only if no option takes a value is it certain that the words after the pattern say where to search.
      const plain = args.every(({ value = '' }) => /^([^-]|-[rnilwEFHvcosS]+$|--[\w-]+=)/.test(value));
      const places = args.filter(({ value }) => !value?.startsWith('-')).slice(1);
      const roots = !reader.recurses ? [] : plain && places.length ? this.#named(places) : [...named, ...this.#folders];
      const reached = (file: string) =>
        globs.some((glob) => picomatch.isMatch(file, [glob, `${glob}/**`])) ||
        (!(skipsDots && /\/\.[^/]*$/.test(file)) && roots.some((root) => isUnder(file, realPath(root))));
      objections.push(...this.#around.secrets().filter(reached).flatMap(judge));
    }
    return objections;
  }

  /** The words of the rule that allows a part. */
  #allowedWords(part: Part): string[] {
    return wordsOf(this.#policy.rules.command('allow', valuesOf(part)) ?? '');
  }

  #rewritingRemotes(): Objection[] {
    return this.#parsed.parts.flatMap((part): Objection[] => {
      const words = valuesOf(part).map((value = '') => value);
      if (!rewritesRemote(words) || rewritesRemote(this.#allowedWords(part))) return [];
      const isPlain = words.every((word) => /^[^\s']+$/.test(word));
      const remedy = isPlain ? `--allow 'run(${words.join(' ')})' allows it` : undefined;
      return [{ answer: 'ask', reason: 'it can discard history on a remote, which undo cannot restore', remedy }];
    });
  }

  /** With no sandbox to guard it, a rule for a program does not reach what undo cannot keep. It must give every word. */
  async #riskingUnkept(): Promise<Objection[]> {
    const { parts, writes } = this.#parsed;
    const acting = parts.filter((part) => !this.#reader(part) && this.#allowedWords(part).length !== part.words.length);
    const words = [...acting.flatMap((part) => part.words.slice(1)), ...writes.filter(({ appended }) => !appended)];
    const named = [
      ...this.#named(words),
      ...words.flatMap((word) => (word.glob ? this.#paths(word) : [])).map((glob) => picomatch.scan(glob).base),
      ...(acting.some((part) => deletesUnnamed(valuesOf(part))) ? this.#folders : []),
    ];
    const path = named.length ? firstAtRisk(await this.#around.unkept(), named) : undefined;
    if (!path) return [];
    return [
      {
        answer: 'ask',
        reason: `it may change ${this.#policy.workspace.display(path)}, which is too large for undo to keep`,
      },
    ];
  }

  #unapproved(acting: Part[]): Objection[] {
    const { rules, mode } = this.#policy;
    const { opaque, writes } = this.#parsed;
    const reason =
      mode === 'ask'
        ? 'ask mode needs approval for commands'
        : `commands need approval, since ${this.#around.unconfined}`;
    const unmatched = acting.filter(
      (part) => this.#around.defines(valuesOf(part)[0] ?? '') || !rules.command('allow', valuesOf(part)),
    );
    const writable = (word: Word) =>
      word.value !== undefined &&
      !word.glob &&
      this.#paths(word).every((path) => !judgePath({ ...this.#policy, mode: 'ask' }, 'write', path).length);
    const odd =
      opaque || !writes.every(writable) || this.#parsed.reads.some(({ value }) => !value || value.startsWith('/dev/'));
    const objections = unmatched.map(({ words }): Objection => ({ answer: 'ask', reason, rule: ruleFor(words) }));
    return odd ? [...objections, { answer: 'ask', reason }] : objections;
  }
}
