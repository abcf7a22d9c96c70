// The paths that a command or its output speaks of.
import { join, resolve } from 'node:path';
import { wildcard } from '../../../base/wildcard.ts';
import { entriesIn } from '../../../workspace/checkpoints/paths.ts';

export interface Mention {
  path: string;
  /** The line of output that it stands in. Undefined if it is from the command. */
  line?: string;
}

const QUOTED = /["'`‘“]([^"'`’”\n]*\/[^"'`’”\n]*)/g;
const SEPARATORS = /[\s"'`‘’“”()[\]<>|;,=:&]+/;
const HOME = /^(~|\$HOME|\$\{HOME\})(?=\/|$)/;
/** Errors stand at the start of an output or at its end. */
const EDGE = 3000;
const LONGEST_PATH = 1024;
const MOST_MATCHES = 200;

export const looksLikePath = (word: string): boolean => /[/.]/.test(word);

export function wordsIn(text: string): string[] {
  const quoted = [...text.matchAll(QUOTED)].map(([, inner = '']) => inner);
  const bare = text.split(SEPARATORS).map((word) => word.replace(/(?<=\w)\.$/, ''));
  return [...quoted, ...bare].filter((word) => word && word.length < LONGEST_PATH && !word.includes('\0'));
}

/** The absolute paths that these words would mean, each once. */
export function pathsOf(words: string[], cwd: string, home: string): string[] {
  const expanded = [...new Set(words)].map((word) => word.replace(HOME, () => home));
  return expanded.map((word) => resolve(cwd, word));
}

export function mentionsIn(command: string, output: string, cwd: string, home: string): Mention[] {
  const edges = (text: string) => (text.length > 2 * EDGE ? `${text.slice(0, EDGE)}\n${text.slice(-EDGE)}` : text);
  return [
    ...edges(output)
      .split('\n')
      .flatMap((line) => pathsOf(wordsIn(line).filter(looksLikePath), cwd, home).map((path) => ({ path, line }))),
    ...pathsOf(wordsIn(edges(command)), cwd, home).map((path) => ({ path })),
  ];
}

/** What one part of a pattern means in a folder. As in bash, a star does not match the dot of a hidden name. */
function matchesIn(folder: string, part: string): string[] {
  if (!part.includes('*')) return [join(folder, part)];
  const pattern = wildcard(part);
  const matching = entriesIn(folder).filter(({ name }) => pattern.test(name) && (part[0] === '.' || name[0] !== '.'));
  return matching.map(({ name }) => join(folder, name));
}

function expand(pattern: string): string[] {
  let paths = ['/'];
  for (const part of pattern.split('/')) paths = paths.flatMap((path) => matchesIn(path, part)).slice(0, MOST_MATCHES);
  return paths;
}

/** What the patterns that a program has complained of would match outside the sandbox. */
export function matchesOfPatterns(mentions: Mention[]): Mention[] {
  const ofCommand = new Set(mentions.flatMap(({ path, line }) => (line === undefined ? path : [])));
  const unmatched = mentions.filter(({ path, line }) => line && path.includes('*') && ofCommand.has(path));
  return unmatched.flatMap(({ path, line }) => expand(path).map((match) => ({ path: match, line })));
}

export function firstRemark(
  mentions: Mention[],
  remarkOn: (mention: Mention) => string | undefined,
): string | undefined {
  for (const mention of mentions) {
    const remark = remarkOn(mention);
    if (remark) return remark;
  }
  return undefined;
}
