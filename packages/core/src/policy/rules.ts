import { basename, relative } from 'node:path';
import picomatch from 'picomatch';
import { isUnder, type Workspace } from '../files/workspace.ts';
import { RULE } from '../protocol/names.ts';

export type Effect = 'allow' | 'ask' | 'deny';
export type Permissions = Record<Effect, string[]>;

export const wildcard = (pattern: string): RegExp =>
  new RegExp(
    `^${pattern
      .split('*')
      .map((part) => part.replace(/\W/g, '\\$&'))
      .join('.*')}$`,
    's',
  );
/** Quotes keep words together. A closing star adds nothing, since a rule is a command's start. */
export const wordsOf = (pattern: string): string[] =>
  [...pattern.replace(/[ :]\*$/, '').matchAll(/'([^']*)'|"([^"]*)"|(\S+)/g)].map(([, a, b, c]) => a ?? b ?? c ?? '');

/** The user's rules. Each finder gives the pattern that matched. What restricts matches widely; what allows, narrowly. */
export class Rules {
  readonly #permissions: Permissions;
  readonly #workspace: Workspace;

  constructor(permissions: Permissions, workspace: Workspace) {
    this.#permissions = permissions;
    this.#workspace = workspace;
  }

  patterns(effect: Effect, kind: string): string[] {
    return this.#permissions[effect].flatMap((rule) => {
      const [, name = '', pattern = ''] = RULE.exec(rule) ?? [];
      return name.toLowerCase() === kind ? pattern : [];
    });
  }

  named(effect: Effect, kind: 'host' | 'tool' | 'needs', name: string): string | undefined {
    const plain = name.toLowerCase().replace(/\.$/, '');
    return this.patterns(effect, kind).find((pattern) => {
      const forms = kind === 'host' ? [pattern, `*.${pattern}`] : [pattern];
      return forms.some((form) => wildcard(form.toLowerCase()).test(plain));
    });
  }

  /** Gives the most particular. A word that is known only when the command runs is undefined. */
  command(effect: Effect, words: (string | undefined)[]): string | undefined {
    return this.patterns(effect, 'run')
      .sort((a, b) => b.length - a.length)
      .find((pattern) => {
        const wanted = wordsOf(pattern).map(wildcard);
        if (effect === 'allow') return wanted.every((word, i) => words[i] !== undefined && word.test(words[i]));
        // `git push` also means `/usr/bin/git -C x push`.
        const [program = '', ...rest] = words;
        const [first, ...others] = wanted;
        return (
          (first?.test(program) || first?.test(basename(program))) &&
          others.every((word) => rest.some((given) => given !== undefined && word.test(given)))
        );
      });
  }

  /** A pattern covers what is under it. One that restricts and has no slash means that name anywhere. */
  path(effect: Effect, kind: 'read' | 'write', path: string, only = (_pattern: string) => true): string | undefined {
    return this.patterns(effect, kind)
      .filter(only)
      .find((written) => {
        const pattern = written.replace(/(.)\/$/, '$1');
        const { root } = this.#workspace;
        const options = { dot: true, nocase: effect !== 'allow' };
        if (effect !== 'allow' && !/\/|^(~|\.\.?)$/.test(pattern)) {
          return (isUnder(path, root) ? relative(root, path) : path)
            .split('/')
            .some((name) => name && picomatch.isMatch(name, pattern, options));
        }
        // Folders such as `[id]` are names as well as patterns.
        if (isUnder(path, this.#workspace.resolve(pattern))) return true;
        const { base, glob } = picomatch.scan(pattern);
        const folder = this.#workspace.resolve(base || '.');
        return (
          glob &&
          isUnder(path, folder) &&
          picomatch.isMatch(relative(folder, path) || '.', [glob, `${glob}/**`], options)
        );
      });
  }
}
