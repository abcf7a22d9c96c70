import { basename } from 'node:path';
import { forEachChild, parse, type SyntaxNode, type Word as Written } from 'unbash';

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

const WRAPPERS =
  /^(env|command|builtin|exec|nohup|time|timeout|nice|ionice|stdbuf|setsid|sudo|doas|xargs|find|watch|flock|busybox|npx|parallel)$/;
const SHELLS = /^(eval|trap|(ba|da|z|k)?sh)$/;
const HARMLESS_VARIABLE = /^([a-z_][a-z\d_]*(?<!proxy)|LANG|LC_\w+|TZ|CI|NO_COLOR|FORCE_COLOR|NODE_ENV)$/;
/** Bash evaluates text in these as code. */
const OPAQUE = /^(Arithmetic|Test|Function|Coproc|Select|FileDescriptorVariable)/;
const LITERAL = /^(Word|Literal|SingleQuoted|DoubleQuoted|AnsiCQuoted|Glob)$/;
const STREAMS = /^\/dev\/(null|stdout|stderr|stdin)$/;
const DEPTH = 4;

function wordOf(word: Written): Word {
  let [literal, glob] = [!/^~[^/]/.test(word.text), false];
  const visit = (node: SyntaxNode) => {
    literal &&= LITERAL.test(node.type);
    glob ||= node.type === 'Glob';
    if (literal) forEachChild(node, visit);
  };
  visit(word);
  return literal ? { value: word.value, glob } : {};
}

function addPart(found: Parsed, words: Word[], depth: number, inner = false): void {
  found.parts.push({ words, inner });
  const program = basename(words[0]?.value ?? '');
  if (WRAPPERS.test(program) && !inner) {
    for (let i = 1; i < Math.min(words.length, 24); i++) {
      if (program !== 'find' || /^-(exec|ok)/.test(words[i - 1]?.value ?? ''))
        addPart(found, words.slice(i), depth, true);
    }
  }
  const at = /^(eval|trap)$/.test(program) ? 0 : words.findIndex(({ value = '' }) => /^-\w*c$/.test(value));
  if (!SHELLS.test(program)) return;
  // A shell with no script reads its commands from a pipe or a here-document.
  if (at < 0)
    return void (
      words.slice(1).every(({ value }) => value?.startsWith('-') && value !== '--version') &&
      found.parts.push({ words: [{}], inner: true })
    );
  const source = words.slice(at + 1, program === 'eval' ? undefined : at + 2);
  const code =
    source.every(({ value }) => value !== undefined) && depth < DEPTH
      ? parseCommand(source.map(({ value }) => value).join(' '), depth + 1)
      : undefined;
  found.parts.push(...(code?.parts ?? [{ words: [{}] }]).map((part) => ({ ...part, inner: true })));
  found.writes.push(...(code?.writes ?? []));
}

/** Every program that a command line can run, wherever in it that stands. */
export function parseCommand(source: string, depth = 0): Parsed {
  const found: Parsed = { parts: [], reads: [], writes: [], opaque: false };
  const visit = (node: SyntaxNode) => {
    if (node.type === 'Script') found.error ??= node.errors?.[0]?.message;
    if (node.type === 'Command' && node.name) {
      addPart(
        found,
        [node.name, ...node.args].map((arg) => (arg.type === 'Word' ? wordOf(arg) : { value: arg.text })),
        depth,
      );
    }
    if (node.type === 'Redirect' && node.target) {
      const target = wordOf(node.target);
      const isStream =
        STREAMS.test(target.value ?? '') || (node.operator.endsWith('&') && /^(\d+|-)$/.test(target.value ?? ''));
      if (!isStream)
        found[node.operator === '<' ? 'reads' : 'writes'].push({ ...target, appended: node.operator.endsWith('>>') });
    }
    found.loops ||= node.type === 'For' || node.type === 'While';
    found.opaque ||=
      OPAQUE.test(node.type) ||
      (node.type === 'Assignment' &&
        (!HARMLESS_VARIABLE.test(node.name) ||
          /^npm_/.test(node.name) ||
          Boolean(node.index) ||
          node.value.type !== 'Word')) ||
      (node.type === 'For' && !HARMLESS_VARIABLE.test(node.name.text)) ||
      (node.type === 'ParameterExpansion' && Boolean(node.operation || node.index || node.prefix));
    forEachChild(node, visit);
  };
  try {
    visit(parse(source));
  } catch {
    found.error = 'it is nested too deeply';
  }
  return found;
}
