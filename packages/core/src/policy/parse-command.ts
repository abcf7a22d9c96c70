import { basename } from 'node:path';
import { forEachChild, parse, type SyntaxNode, type Word as Written } from 'unbash';
import { SHELLS } from './interpreters.ts';

/** `value` is undefined if it is known only when the command runs. */
export interface Word {
  value?: string;
  glob?: boolean;
  appended?: boolean;
}

/** One program with its arguments. */
export interface Part {
  words: Word[];
  /** Found among another part's words, as `touch` is in `env touch x`. */
  inner?: boolean;
}

export interface Parsed {
  parts: Part[];
  /** Files that redirections read, and write. */
  reads: Word[];
  writes: Word[];
  /** It sets a variable or uses a construct that can change what its parts do. */
  opaque: boolean;
  loops?: boolean;
  error?: string;
}

/** Programs that run another one, which is named among their arguments. */
const WRAPPERS =
  /^(env|command|builtin|exec|nohup|time|timeout|nice|ionice|stdbuf|setsid|sudo|doas|xargs|find|watch|flock|busybox|npx|parallel)$/;
/** Setting one of these does not change what a program does. */
const HARMLESS_VARIABLE = /^((?!npm_)[a-z_][a-z\d_]*(?<!proxy)|LANG|LC_\w+|TZ|CI|NO_COLOR|FORCE_COLOR|NODE_ENV)$/;
/** Bash evaluates text in these as code. */
const EVALUATES = /^(Arithmetic|Test|Function|Coproc|Select|FileDescriptorVariable)/;
const LITERAL = /^(Word|Literal|SingleQuoted|DoubleQuoted|AnsiCQuoted|Glob)$/;
const STREAMS = /^\/dev\/(null|stdout|stderr|stdin)$/;
/** How far into a wrapper's arguments the wrapped program is looked for. */
const MOST_WRAPPER_WORDS = 24;
const DEEPEST_SHELL = 4;
const UNKNOWN_PROGRAM: Part = { words: [{}], inner: true };

export const valuesOf = ({ words }: Part): (string | undefined)[] => words.map(({ value }) => value);

function wordOf(word: Written): Word {
  const isAnotherUsersHome = /^~[^/]/.test(word.text);
  let isLiteral = !isAnotherUsersHome;
  let glob = false;
  const visit = (node: SyntaxNode) => {
    if (!LITERAL.test(node.type)) isLiteral = false;
    if (node.type === 'Glob') glob = true;
    if (isLiteral) forEachChild(node, visit);
  };
  visit(word);
  return isLiteral ? { value: word.value, glob } : {};
}

/** Each word of a wrapper could start the wrapped command, since which of its options take a value is not known. */
function wrappedBy(program: string, words: Word[]): Word[][] {
  if (!WRAPPERS.test(program)) return [];
  const wrapped: Word[][] = [];
  for (let start = 1; start < Math.min(words.length, MOST_WRAPPER_WORDS); start++) {
    const mayStartHere = program !== 'find' || /^-(exec|ok)/.test(words[start - 1]?.value ?? '');
    if (mayStartHere) wrapped.push(words.slice(start));
  }
  return wrapped;
}

/** The words that this part runs as shell code. Undefined if it runs none. */
function codeIn(program: string, [, ...args]: Word[]): Word[] | undefined {
  if (program === 'eval') return args;
  if (program === 'trap') return args.slice(0, 1);
  if (!SHELLS.test(program)) return undefined;
  const option = args.findIndex(({ value = '' }) => /^-\w*c$/.test(value));
  if (option >= 0) return args.slice(option + 1, option + 2);
  // A shell with no script reads its commands from a pipe or a here-document.
  const hasNoScript = args.every(({ value }) => value?.startsWith('-') && value !== '--version');
  return hasNoScript ? [{}] : undefined;
}

function addCode(found: Parsed, code: Word[], depth: number): void {
  if (depth >= DEEPEST_SHELL || code.some(({ value }) => value === undefined)) {
    found.parts.push(UNKNOWN_PROGRAM);
    return;
  }
  const { parts, writes } = parseCommand(code.map(({ value }) => value).join(' '), depth + 1);
  found.parts.push(...parts.map((part) => ({ ...part, inner: true })));
  found.writes.push(...writes);
}

function addPart(found: Parsed, words: Word[], depth: number, inner = false): void {
  found.parts.push({ words, inner });
  const program = basename(words[0]?.value ?? '');
  if (!inner) {
    for (const wrapped of wrappedBy(program, words)) addPart(found, wrapped, depth, true);
  }
  const code = codeIn(program, words);
  if (code) addCode(found, code, depth);
}

function addRedirection(found: Parsed, operator: string, target: Word): void {
  const { value = '' } = target;
  const isDescriptor = operator.endsWith('&') && /^(\d+|-)$/.test(value);
  if (isDescriptor || STREAMS.test(value)) return;
  if (operator === '<') found.reads.push(target);
  else found.writes.push({ ...target, appended: operator.endsWith('>>') });
}

function isOpaque(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'Assignment':
      return !HARMLESS_VARIABLE.test(node.name) || Boolean(node.index) || node.value.type !== 'Word';
    case 'For':
      return !HARMLESS_VARIABLE.test(node.name.text);
    case 'ParameterExpansion':
      return Boolean(node.operation || node.index || node.prefix);
    default:
      return EVALUATES.test(node.type);
  }
}

/** Every program that a command line can run, wherever in it that stands. */
export function parseCommand(source: string, depth = 0): Parsed {
  const found: Parsed = { parts: [], reads: [], writes: [], opaque: false };
  const visit = (node: SyntaxNode) => {
    if (node.type === 'Script') found.error ??= node.errors?.[0]?.message;
    if (node.type === 'Command' && node.name) {
      const words = [node.name, ...node.args].map((arg) => (arg.type === 'Word' ? wordOf(arg) : { value: arg.text }));
      addPart(found, words, depth);
    }
    if (node.type === 'Redirect' && node.target) addRedirection(found, node.operator, wordOf(node.target));
    if (node.type === 'For' || node.type === 'While') found.loops = true;
    if (isOpaque(node)) found.opaque = true;
    forEachChild(node, visit);
  };
  try {
    visit(parse(source));
  } catch {
    found.error = 'it is nested too deeply';
  }
  return found;
}
