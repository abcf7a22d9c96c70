// What Tarn knows of particular programs.
import { basename } from 'node:path';
import type { Word } from './parse-command.ts';

interface Reader {
  /** What it shows of the paths that it is given. */
  shows: 'nothing' | 'names' | 'content';
  /** Options that make it write, run something, or read what its arguments do not name. */
  unless?: RegExp;
  only?(args: string[]): boolean;
  /** Whether it descends into folders. */
  recurses?(args: string[]): boolean;
}

const operands = (args: string[]) => args.filter((arg) => !arg.startsWith('-'));
export const has = (args: string[], pattern: RegExp) => args.some((arg) => pattern.test(arg));
const each = (names: string, reader: Reader) => names.split(' ').map((name): [string, Reader] => [name, reader]);

const SED_ADDRESS = String.raw`(\d+|\$|/[^/\\]*/)`;
const SED_SCRIPT = new RegExp(
  String.raw`^((${SED_ADDRESS}(,\+?${SED_ADDRESS})?)?([pdq=]|s/[^/\\\n[]*/[^/\\\n]*/[gip]*)(; *|$))+$`,
);
const GIT_READS =
  /^(status|diff|log|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|describe|shortlog|merge-base|cat-file|check-ignore)$/;
const GIT_LISTS =
  /^((branch|tag|remote)( (-[avrl]+|--(list|all|show-current)))*|(branch|tag)( -[ar])? (-l|--(list|contains|merged|no-merged))( [^-\s]\S*)?|remote get-url \w+|config (-l|--list|--get [\w.-]+)|stash (list|show( -p)?)|worktree list|reflog|--version)$/;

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
  [
    'git',
    {
      shows: 'content',
      unless: /^--(ou|ext|no-ind|op|conte|cont$|unt|no-exc|help|textconv|filters)|^-\w*O/,
      only(given) {
        const args = given.slice(given[0] === '--no-pager' ? 1 : given[0] === '-C' && given[1] === '.' ? 2 : 0);
        return GIT_READS.test(args[0] ?? '') || GIT_LISTS.test(args.join(' '));
      },
    },
  ],
]);

/** What a part reads, if that is certainly all that it does. */
export function readerOf([program, ...words]: Word[]): { shows: Reader['shows']; recurses: boolean } | undefined {
  const reader = READERS.get(program?.value ?? '');
  if (!reader) return undefined;
  const args = words.map(({ value = '' }) => value);
  const particular = reader.unless || reader.only;
  // A variable can hold any path or option, and a pattern can match a file that is named like an option.
  const unknown = words.some(({ value, glob }) =>
    value === undefined
      ? particular || reader.shows !== 'nothing'
      : glob && particular && /^[-*?[]/.test(value) && reader.shows !== 'names',
  );
  const risky = program?.value === 'find' && words.some(({ value = '', glob }) => glob && /^[-*?[]/.test(value));
  if (unknown || risky || (reader.unless && has(args, reader.unless)) || reader.only?.(args) === false)
    return undefined;
  return { shows: reader.shows, recurses: reader.recurses?.(args) ?? false };
}

/** The subcommand, after git's own options, and its arguments. */
export function gitCall([program = '', ...args]: string[]): string[] {
  if (basename(program) !== 'git') return [];
  let at = 0;
  while (args[at]?.startsWith('-')) at += /^(-[cC]|--(git-dir|work-tree|namespace))$/.test(args[at] ?? '') ? 2 : 1;
  return args.slice(at);
}

/** It changes files, and so shows nothing about whether they are right. */
export const onlyEdits = ([program]: Word[]): boolean =>
  /^(sed|tee|cp|mv|rm|touch|mkdir|patch|chmod|ln|git)$/.test(program?.value ?? '');

/** The rule that "always" suggests: a program and its subcommand, or the very words where those could mean anything. */
export function ruleFor(words: Word[]): string | undefined {
  const values = words.map(({ value }) => value);
  const isName = (value = '') => /^[a-z][\w:-]*$/.test(value);
  const family =
    /^(git|npm|pnpm|yarn|bun|cargo|go|make|just|dotnet|mvn|gradle|uv|poetry|pip3?)$/.test(values[0] ?? '') &&
    isName(values[1]);
  let length = family ? (/^(run|exec|x|dlx)$/.test(values[1] ?? '') ? 3 : 2) : values.length;
  if (/^(pytest|jest|vitest|tsc|eslint|ruff|mypy|mkdir|touch)$/.test(values[0] ?? '')) length = 1;
  const kept = values.slice(0, length);
  return kept.every((value) => value && /^[\w@%+=:,./-]+$/.test(value)) ? `run(${kept.join(' ')})` : undefined;
}
