// The programs that are known to only read, and so need no approval even with no sandbox.
import type { Word } from './parse-command.ts';
import { has } from './programs.ts';

export interface Reading {
  /** What it shows of the paths that it is given. */
  shows: 'nothing' | 'names' | 'content';
  /** Whether it descends into folders. */
  recurses: boolean;
}

interface Reader {
  shows: Reading['shows'];
  /** Options that make it write, run something, or read what its arguments do not name. */
  unless?: RegExp;
  /** If given, it only reads when this holds for its arguments. */
  only?(args: string[]): boolean;
  recurses?(args: string[]): boolean;
}

const operands = (args: string[]) => args.filter((arg) => !arg.startsWith('-'));
const each = (names: string, reader: Reader) => names.split(' ').map((name): [string, Reader] => [name, reader]);

const SED_ADDRESS = String.raw`(\d+|\$|/[^/\\]*/)`;
const SED_RANGE = String.raw`${SED_ADDRESS}(,\+?${SED_ADDRESS})?`;
/** Print, delete, quit, number or substitute. Other commands of sed's can write a file or run a program. */
const SED_ACTION = String.raw`([pdq=]|s/[^/\\\n[]*/[^/\\\n]*/[gip]*)`;
const SED_SCRIPT = new RegExp(`^((${SED_RANGE})?${SED_ACTION}(; *|$))+$`);

const GIT_READS =
  /^(status|diff|log|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|describe|shortlog|merge-base|cat-file|check-ignore)$/;
/** Subcommands that list in these forms, and change something in others. */
const GIT_LISTS = [
  /^(branch|tag|remote)( (-[avrl]+|--(list|all|show-current)))*$/,
  /^(branch|tag)( -[ar])? (-l|--(list|contains|merged|no-merged))( [^-\s]\S*)?$/,
  /^config (-l|--list|--get [\w.-]+)$/,
  /^(remote get-url \w+|stash (list|show( -p)?)|worktree list|reflog|--version)$/,
];
/** git takes any unambiguous start of a long option, so these are the starts of --output, --ext-diff and the like. */
const GIT_RISKY_OPTION = /^--(ou|ext|no-ind|op|conte|cont$|unt|no-exc|help|textconv|filters)|^-\w*O/;

function withoutHarmlessGitOptions(args: string[]): string[] {
  if (args[0] === '--no-pager') return args.slice(1);
  return args[0] === '-C' && args[1] === '.' ? args.slice(2) : args;
}

function gitOnlyReads(given: string[]): boolean {
  const args = withoutHarmlessGitOptions(given);
  return GIT_READS.test(args[0] ?? '') || GIT_LISTS.some((form) => form.test(args.join(' ')));
}

const READERS = new Map<string, Reader>([
  ...each('echo pwd true false : sleep whoami id uname nproc which type basename dirname seq tr', { shows: 'nothing' }),
  ...each('bash node npm python python3', { shows: 'nothing', only: (args) => args.join() === '--version' }),
  ['command', { shows: 'nothing', only: (args) => args[0] === '-v' }],
  ['printf', { shows: 'nothing', unless: /^-v|%n/ }],
  ['date', { shows: 'nothing', only: (args) => args.every((arg) => /^(\+|-u$|-I)/.test(arg)) }],
  ...each('cd ls stat df realpath readlink', { shows: 'names' }),
  ...each('test [', { shows: 'names', unless: /^-[vR]$/ }),
  ['du', { shows: 'names', unless: /^--f/ }],
  ['wc', { shows: 'names', unless: /^--f/ }],
  ['file', { shows: 'names', unless: /^-\w*[Cfm]|^--(co|f|ma)/ }],
  ['tree', { shows: 'names', unless: /^-\w*[oR]|^--from/ }],
  ['find', { shows: 'names', unless: /^-(delete|exec|ok|fprint|fls|files0)/ }],
  ...each('cat head tail cut nl tac rev paste comm cmp od column', { shows: 'content' }),
  ['sort', { shows: 'content', unless: /^-\w*[oT]|^--(o|com|f|t)/ }],
  ['uniq', { shows: 'content', only: (args) => operands(args).length < 2 && !has(args, /^--?$/) }],
  ['diff', { shows: 'content', unless: /^-\w*r|^--rec/, recurses: () => true }],
  ['jq', { shows: 'content', unless: /\b(env|ENV|import|include)\b/ }],
  ['sed', { shows: 'content', unless: /^-(?![nEr]+$)/, only: (args) => SED_SCRIPT.test(operands(args)[0] ?? '') }],
  ...each('grep egrep fgrep', {
    shows: 'content',
    unless: /^-\w*R|^--der/,
    recurses: (args) => has(args, /^-\w*[rd]|^--(rec|dir)/),
  }),
  ['rg', { shows: 'content', unless: /^--(pre|hostname-bin|search-zip|follow)|^-\w*[zL]/, recurses: () => true }],
  ['git', { shows: 'content', unless: GIT_RISKY_OPTION, only: gitOnlyReads }],
]);

/** Whether a word could turn out to be a path or an option that was not judged. */
function mayHideSomething({ value, glob }: Word, reader: Reader, program: string): boolean {
  const hasRiskyForms = Boolean(reader.unless || reader.only);
  if (value === undefined) return hasRiskyForms || reader.shows !== 'nothing';
  // A pattern can match a file that is named like an option.
  const mayMatchOption = glob && /^[-*?[]/.test(value);
  return Boolean(mayMatchOption) && hasRiskyForms && (reader.shows !== 'names' || program === 'find');
}

/** What a part reads, if that is certainly all that it does. */
export function readingOf([first, ...words]: Word[]): Reading | undefined {
  const program = first?.value ?? '';
  const reader = READERS.get(program);
  if (!reader || words.some((word) => mayHideSomething(word, reader, program))) return undefined;
  const args = words.map(({ value = '' }) => value);
  if (reader.unless && has(args, reader.unless)) return undefined;
  if (reader.only && !reader.only(args)) return undefined;
  return { shows: reader.shows, recurses: reader.recurses?.(args) ?? false };
}
