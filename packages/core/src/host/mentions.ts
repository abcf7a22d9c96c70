// The files that a message names with @.
import { type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { spelledAsOnDisk } from '../workspace/spelling.ts';

/** An @ straight after a word is part of an address. Chinese and Japanese have no spaces, so only ASCII counts. */
const MENTION = /(?<![\w@./-])@(?:"([^"\n]+)"|([^\s]{1,300}))/g;
/** Where a name can end and the sentence go on: at punctuation, or where another script follows. */
const POSSIBLE_END = /(?<!\/)[^\p{L}\p{N}\p{M}_./-]|(?<!\/)\.+(?![\w/])|(?<=\w)[^\0-\x7f]/gu;
const MOST_MENTIONS = 50;

function statsOf(path: string, cwd: string): Stats | undefined {
  try {
    return statSync(spelledAsOnDisk(resolve(cwd, path.replace(/^~(?=\/|$)/, homedir))));
  } catch {
    return undefined;
  }
}

export const isFile = (path: string, cwd: string): boolean => statsOf(path, cwd)?.isFile() ?? false;

function longestNameIn(word: string, cwd: string): string | undefined {
  const starts = Array.from(word.matchAll(POSSIBLE_END), ({ index }) => word.slice(0, index));
  return [word, ...starts.reverse()].find((name) => name && statsOf(name, cwd));
}

/** `missing` are the mentions that look like a file's name, and are none. Others, such as a decorator's, are just text. */
export function mentionsIn(text: string, cwd: string): { paths: string[]; missing: string[] } {
  const paths: string[] = [];
  const missing: string[] = [];
  // Without spaces between them, one word can hold several mentions.
  const spaced = text.replace(/([^\0-\x7f]|[,;])@/g, '$1 @');
  for (const [, quoted, word = ''] of [...spaced.matchAll(MENTION)].slice(0, MOST_MENTIONS)) {
    const path = quoted ? [quoted].find((name) => statsOf(name, cwd)) : longestNameIn(word, cwd);
    const fileName = quoted ?? /^[\w~./-]+\.[a-z]{1,4}\b(?![(.]\w)/.exec(word)?.[0];
    if (path) paths.push(path);
    else if (fileName) missing.push(fileName);
  }
  return { paths, missing };
}

export const describeMissing = (names: string[]): string =>
  `Not attached, since there is no such file: ${names.join(', ')}`;
