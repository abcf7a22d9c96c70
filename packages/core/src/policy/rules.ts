import { basename, relative } from 'node:path';
import picomatch from 'picomatch';
import { isUnder } from '../base/paths.ts';
import { splitWords } from '../base/split-words.ts';
import { wildcard } from '../base/wildcard.ts';
import type { Layer } from '../config/layers.ts';
import { FLAG } from '../config/ledger.ts';
import { givesRule } from '../config/merge.ts';
import { type Effect, type Permissions, withRules } from '../config/permissions.ts';
import { RULE } from '../protocol/names.ts';
import { type HostPattern, parseHost, plainHost, unaliased } from '../protocol/rules.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { scriptCall } from './interpreters.ts';
import { gitCall } from './programs.ts';

/** A closing star is no word, since a rule is a command's start. Nor is the `$` that says that nothing may follow. */
export const wordsOf = (pattern: string): string[] => splitWords(pattern.replace(/[ :]\*$| \$$/, ''));

/** A word that is known only when the command runs is undefined. */
type Words = (string | undefined)[];

function allowsCommand(pattern: string, words: Words): boolean {
  const wanted = wordsOf(pattern).map(wildcard);
  if (pattern.endsWith(' $') && words.length !== wanted.length) return false;
  return wanted.every((word, i) => words[i] !== undefined && word.test(words[i]));
}

/** A program has many paths, so its name is enough. A rule such as `scripts/*` gives no name. */
function isSameProgram(wanted: string, program: string): boolean {
  if (basename(wanted) === basename(program)) return true;
  return [program, basename(program)].some((each) => wildcard(wanted).test(each));
}

function restrictsCommand(pattern: string, words: Words): boolean {
  // In a restriction a star can span words, and what stands before `:*` can end within one, as in `dd if=:*`.
  const asText = pattern.replace(/(\W):\*$/, '$1*').replace(/:\*$/, ' *');
  if (wildcard(asText).test(words.join(' '))) return true;
  // People also write `npm run deploy:*` for the scripts whose names start with `deploy:`.
  if (pattern.endsWith(':*') && wildcard(pattern).test(words.join(' '))) return true;
  // A restriction on `git push` also covers `/usr/bin/git -C x push`, but not `git stash push`.
  const [program = '', ...givenArguments] = words;
  const [wantedProgram = '', ...wantedWords] = wordsOf(pattern);
  const wantedArguments = wantedWords.map(wildcard);
  const [verb] = gitCall(words.map((word = '') => word));
  const namesVerb = /^\S+ +[a-z]/.test(pattern);
  if (verb && namesVerb && !wantedArguments[0]?.test(verb)) return false;
  if (!isSameProgram(wantedProgram, program)) return false;
  return wantedArguments.every((word) => givenArguments.some((given) => given !== undefined && word.test(given)));
}

export function matchesCommand(effect: Effect, pattern: string, words: Words): boolean {
  if (effect === 'allow') return allowsCommand(pattern, words);
  const script = scriptCall(words);
  return restrictsCommand(pattern, words) || (script !== undefined && restrictsCommand(pattern, script));
}

/** A name covers its subdomains, and without a port all ports. */
export function matchesHost(pattern: string, host: HostPattern): boolean {
  const { name, port } = parseHost(pattern);
  if (port !== undefined && port !== host.port) return false;
  return [name, `*.${name}`, unaliased(name)].some((form) => wildcard(form).test(plainHost(host.name)));
}

/** Parentheses make a group in a glob, but web frameworks also put them into names, as in `app/(admin)`. */
const readingsOf = (pattern: string): string[] => [...new Set([pattern, pattern.replace(/(?<!\\)[()]/g, '\\$&')])];

/** The folder in which a pattern looks, and what it looks for there. */
function splitAtGlob(pattern: string): { base: string; glob: string } {
  const { base, glob } = picomatch.scan(pattern);
  return { base: base.replace(/\\([()])/g, '$1') || '.', glob };
}

/** The user's rules. Each finder gives the pattern that matched. What restricts matches widely; what allows, narrowly. */
export class Rules {
  #permissions: Permissions;
  readonly #workspace: Workspace;
  readonly #layers: Layer[];

  /** `layers` are the sources of the settings that the rules came from. */
  constructor(permissions: Permissions, workspace: Workspace, layers: Layer[] = []) {
    this.#layers = layers;
    this.#permissions = permissions;
    this.#workspace = workspace;
  }

  /** For the rest of the session. */
  allow(rules: string[]): void {
    this.#permissions = withRules(this.#permissions, { allow: rules });
  }

  /** Where the user can change a rule. */
  originOf(effect: Effect, rule: string): string {
    const giving = this.#layers.filter((layer) => givesRule(layer, this.#workspace.origin, effect, rule));
    const places = giving.map(({ source }) =>
      source === FLAG ? `--${effect}` : `permissions.${effect} in ${this.#workspace.display(source)}`,
    );
    return places.join(' and ') || `permissions.${effect}`;
  }

  patterns(effect: Effect, kind: string): string[] {
    return this.#permissions[effect].flatMap((rule) => {
      const [, name = '', pattern = ''] = RULE.exec(rule) ?? [];
      return name.toLowerCase() === kind ? pattern : [];
    });
  }

  host(effect: Effect, host: HostPattern): string | undefined {
    return this.patterns(effect, 'host').find((pattern) => matchesHost(pattern, host));
  }

  tool(effect: Effect, name: string): string | undefined {
    return this.patterns(effect, 'tool').find((pattern) => wildcard(pattern.toLowerCase()).test(name.toLowerCase()));
  }

  /** Gives the most particular. */
  command(effect: Effect, words: Words): string | undefined {
    return this.patterns(effect, 'run')
      .sort((a, b) => b.length - a.length)
      .find((pattern) => matchesCommand(effect, pattern, words));
  }

  path(effect: Effect, kind: 'read' | 'write', path: string, only = (_pattern: string) => true): string | undefined {
    return this.patterns(effect, kind).find((pattern) => only(pattern) && this.#compile(effect, pattern)(path));
  }

  /** The same for many paths in a row, with links followed only once. */
  pathTest(effect: Effect, kind: 'read' | 'write' | 'regenerated'): (path: string) => boolean {
    const tests = this.patterns(effect, kind).map((pattern) => this.#compile(effect, pattern));
    return (path) => tests.some((test) => test(path));
  }

  /** The true paths that the rules name. For a glob, that is the folder in which it looks. */
  places(effect: Effect, kind: 'read' | 'write'): string[] {
    const readings = this.patterns(effect, kind).flatMap(readingsOf);
    return readings.map((pattern) => this.#workspace.resolve(splitAtGlob(pattern).base));
  }

  #compile(effect: Effect, pattern: string): (path: string) => boolean {
    const tests = readingsOf(pattern).map((reading) => this.#compileReading(effect, reading));
    return (path) => tests.some((test) => test(path));
  }

  /** A pattern covers what is under it. One that restricts and has no slash means that name anywhere. */
  #compileReading(effect: Effect, written: string): (path: string) => boolean {
    const pattern = written.replace(/(.)\/$/, '$1');
    const { root } = this.#workspace;
    const options = { dot: true, nocase: effect !== 'allow' };
    if (effect !== 'allow' && !/\/|^(~|\.\.?)$/.test(pattern)) {
      const matches = picomatch(pattern, options);
      return (path) =>
        (isUnder(path, root) ? path.slice(root.length) : path).split('/').some((name) => name && matches(name));
    }
    const { base, glob } = splitAtGlob(pattern);
    const whole = this.#workspace.resolve(pattern);
    const folder = this.#workspace.resolve(base);
    const matches = glob ? picomatch([glob, `${glob}/**`], options) : () => false;
    // Folders such as `[id]` are names as well as patterns.
    return (path) => isUnder(path, whole) || (isUnder(path, folder) && matches(relative(folder, path) || '.'));
  }
}
