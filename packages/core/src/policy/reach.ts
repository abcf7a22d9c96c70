// What a command's words show that it may overwrite or delete. A script can reach further.
import type { CommandLine } from './command-line.ts';
import { type Part, valuesOf, type Word } from './parse-command.ts';
import { gitCall } from './programs.ts';

const ONLY_ADDS = /^(mkdir|touch)$/;
const REWRITES_WORKING_TREE = /^(checkout|switch|restore|reset|stash|merge|rebase|pull|cherry-pick|revert|apply|am)$/;

/** Whether it deletes files that its words do not name: ignored ones, or whichever a variable or a pipe holds. */
function deletesUnnamed(words: (string | undefined)[]): boolean {
  const [program, ...args] = words;
  if (program === 'rm') return args.includes(undefined) || args.every((arg) => arg?.startsWith('-'));
  return gitCall(words.map((word = '') => word))[0] === 'clean';
}

/** The existing paths that these parts and redirections of a command name, or in which their patterns look. */
export function placesNamedBy(line: CommandLine, parts: Part[], redirections: Word[]): string[] {
  const words = [...parts.flatMap((part) => part.words.slice(1)), ...redirections];
  const mayDeleteAnything = parts.some((part) => deletesUnnamed(valuesOf(part)));
  return [...line.named(words), ...line.globbedFolders(words), ...(mayDeleteAnything ? line.folders : [])];
}

function rewritesWorkingTree(part: Part): boolean {
  const [verb = ''] = gitCall(valuesOf(part).map((word = '') => word));
  return REWRITES_WORKING_TREE.test(verb);
}

/** Gives absolute paths. */
export function reachOf(line: CommandLine, root: string): string[] {
  const parts = line.parts.filter((part) => !line.readingOf(part) && !ONLY_ADDS.test(valuesOf(part)[0] ?? ''));
  return parts.some(rewritesWorkingTree) ? [root] : placesNamedBy(line, parts, line.writes);
}
