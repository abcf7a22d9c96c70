// What a command may overwrite or delete.
import type { CommandLine } from './command-line.ts';
import { type Part, valuesOf, type Word } from './parse-command.ts';
import { gitCall } from './programs.ts';

const ONLY_ADDS = /^(mkdir|touch)$/;
const CHANGES_ONLY_WHAT_IT_NAMES = /^(sed|tee|cp|mv|rm|rmdir|ln|chmod|truncate)$/;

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

/** Gives absolute paths. Undefined if the command's words do not tell, as when it runs a script or a build. */
export function reachOf(line: CommandLine): string[] | undefined {
  const isProgram = (part: Part, names: RegExp) => !line.isFunction(part) && names.test(valuesOf(part)[0] ?? '');
  const changing = line.acting.filter((part) => !isProgram(part, ONLY_ADDS));
  const words = [...changing.flatMap((part) => part.words), ...line.writes];
  const entersNewFolder = line.parts.some((part) => isProgram(part, /^cd$/) && !line.named(part.words.slice(1)).length);
  const isToldByWords =
    !line.isOpaque &&
    !line.error &&
    !entersNewFolder &&
    changing.every((part) => isProgram(part, CHANGES_ONLY_WHAT_IT_NAMES)) &&
    words.every(({ value }) => value !== undefined);
  return isToldByWords ? placesNamedBy(line, changing, line.writes) : undefined;
}
