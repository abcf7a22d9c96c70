// What Tarn knows of particular programs.
import { basename } from 'node:path';
import type { Word } from './parse-command.ts';

const GIT_OPTION_WITH_VALUE = /^(-[cC]|--(git-dir|work-tree|namespace))$/;
const EDITORS = /^(sed|tee|cp|mv|rm|touch|mkdir|patch|chmod|ln|git)$/;
/** Whatever their arguments, these do one kind of thing. */
const SINGLE_PURPOSE = /^(pytest|jest|vitest|tsc|eslint|ruff|mypy|mkdir|touch)$/;
const HAS_SUBCOMMANDS = /^(git|npm|pnpm|yarn|bun|cargo|go|make|just|dotnet|mvn|gradle|uv|poetry|pip3?)$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/;
/** After one of these comes the name of what is run. */
const RUNS_ANOTHER = /^(run|exec|x|dlx)$/;
const NEEDS_NO_QUOTES = /^[\w@%+=:,./-]+$/;

export const has = (args: string[], pattern: RegExp): boolean => args.some((arg) => pattern.test(arg));

/** The subcommand, after git's own options, and its arguments. */
export function gitCall([program = '', ...args]: string[]): string[] {
  if (basename(program) !== 'git') return [];
  let at = 0;
  while (args[at]?.startsWith('-')) at += GIT_OPTION_WITH_VALUE.test(args[at] ?? '') ? 2 : 1;
  return args.slice(at);
}

/** It changes files, and so shows nothing about whether they are right. */
export const onlyEdits = ([program]: Word[]): boolean => EDITORS.test(program?.value ?? '');

/** The words that say what kind of thing a command does. */
function tellingWords(words: string[]): string[] {
  const [program = '', subcommand = ''] = words;
  if (SINGLE_PURPOSE.test(program)) return [program];
  if (!HAS_SUBCOMMANDS.test(program) || !SUBCOMMAND.test(subcommand)) return words;
  return words.slice(0, RUNS_ANOTHER.test(subcommand) ? 3 : 2);
}

/** The rule that "always" suggests: a program and its subcommand, or the very words where those could mean anything. */
export function ruleFor(words: Word[]): string | undefined {
  const kept = tellingWords(words.map(({ value = '' }) => value));
  return kept.every((word) => NEEDS_NO_QUOTES.test(word)) ? `run(${kept.join(' ')})` : undefined;
}
