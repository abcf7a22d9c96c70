// What a command line deletes or overwrites, as far as its words tell.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import picomatch from 'picomatch';
import { isUnder } from '../base/paths.ts';
import type { Parsed, Word } from './parse-command.ts';
import { gitCall, has } from './programs.ts';

export interface Removal {
  /** Paths and patterns, as written. Undefined stands for one that could be anything. */
  targets: (string | undefined)[];
  /** It also takes all that is under them. */
  sweeps?: boolean;
  /** It passes over what git ignores. */
  sparesIgnored?: boolean;
  /** It takes only files whose names match this. */
  named?: string;
}

const textsOf = (words: Word[]) => words.map(({ value = '' }) => value);
const programOf = (words: Word[]) => basename(words[0]?.value ?? '');
export const meaningsOf = ({ value, guesses }: Word): (string | undefined)[] =>
  value === undefined || value === '{}' ? (guesses ?? [undefined]) : [value];

function operandsOf(words: Word[]): (string | undefined)[] {
  const operands = words.slice(1).filter(({ value }) => !value?.startsWith('-'));
  return operands.length ? operands.flatMap(meaningsOf) : [undefined];
}

/** Where `cp` or `mv` puts its files, if the last word is a folder. */
function landings(operands: (string | undefined)[]): (string | undefined)[] {
  const to = operands.at(-1);
  const inside = operands.slice(0, -1).map((from = '') => `${to}/${basename(from).replace(/^\.$/, '*')}`);
  return [to, ...(to ? inside : [])];
}

/** `isOutside` says whether a path leaves the workspace. */
export function removalsOf(words: Word[], { parts, writes }: Parsed, isOutside: (path: string) => boolean): Removal[] {
  const [values, program, operands] = [textsOf(words), programOf(words), operandsOf(words)];
  const others = (name: string) => parts.filter((part) => programOf(part.words) === name);
  if (program === 'rm') {
    // What `find` feeds to it is judged there, and `mktemp` makes nothing precious.
    const explained = (others('find').length || others('mktemp').length) && !words.some((word) => word.computed);
    return [{ targets: operands.filter((path) => path ?? !explained), sweeps: has(values, /^-\w*[rR]|^--rec/) }];
  }
  if (program === 'cp') return [{ targets: landings(operands) }];
  if (program === 'mv') {
    // Undo can move a folder back, unless it has left the workspace or been deleted since.
    const sweeps = others('rm').length > 0 || isOutside(operands.at(-1) ?? '.');
    return [{ targets: landings(operands) }, { targets: operands.slice(0, -1).filter(Boolean), sweeps }];
  }
  if (
    /^(shred|unlink|truncate)$/.test(program) ||
    (/^(gzip|xz|bzip2)$/.test(program) && !has(values, /^-\w*[cklt]|^--(stdout|keep|list|test)/)) ||
    (program === 'sed' && has(values, /^-\w*i|^--in/)) ||
    (program === 'tee' && !has(values, /^-a/))
  )
    return [{ targets: operands }];
  const feedsRm = others('rm').some((part) => operandsOf(part.words).includes(undefined));
  if (program === 'find' && (feedsRm || values.includes('-delete'))) {
    const options = values.findIndex((value) => /^[-(!]/.test(value));
    const roots = words.slice(1, options < 0 ? undefined : options).flatMap(meaningsOf);
    const narrowed = values.includes('-name') && !has(values, /^(-o|-or|-not|!)$/);
    return [
      {
        targets: roots.length ? roots : ['.'],
        sweeps: true,
        named: narrowed ? values[values.indexOf('-name') + 1] : undefined,
      },
    ];
  }
  const [verb, ...args] = gitCall(values);
  if (verb !== 'clean' || has(args, /^-\w*n|^--dry-run/)) return [];
  const unignores = has(textsOf([...writes, ...parts.flatMap((part) => part.words)]), /\.gitignore$/);
  return [{ targets: ['.'], sweeps: true, sparesIgnored: !unignores && !has(args, /^-\w*[xX]/) }];
}

const isFile = (path: string) => existsSync(path) && !statSync(path).isDirectory();

/** Whether a removal, with its targets made absolute, takes any of the file or folder at `path`. */
export function takes({ targets, sweeps, named }: Removal, path: string): boolean {
  const reaches = (target: string | undefined) => {
    if (target === undefined) return sweeps;
    if (isUnder(target, path)) return /[*?[]/.test(target) || (sweeps ? existsSync(target) : isFile(target));
    return sweeps
      ? isUnder(path, target) || picomatch.isMatch(path, [target, `${target}/**`])
      : isFile(path) && picomatch.isMatch(path, target);
  };
  if (!targets.some(reaches)) return false;
  const files = () => [path, ...(isFile(path) ? [] : (readdirSync(path, { recursive: true }) as string[]))];
  return !named || files().some((file) => picomatch.isMatch(basename(file), named, { dot: true }));
}
