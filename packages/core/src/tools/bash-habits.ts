// How models that were trained on other agents call a shell.
import { isAbsolute, join } from 'node:path';
import { shellQuote } from '../base/shell-quote.ts';
import { withPaths } from '../workspace/edit/patch-headers.ts';
import { applyPatch } from './apply-patch.ts';
import { renamed } from './synonyms.ts';
import type { Fields, Tool } from './tool.ts';

const WORD = String.raw`'[^']*'|"[^"$\`\\]*"|[\w@%+=:,./~-]+`;
const ENTER = String.raw`cd (?:-- )?(${WORD}) *&&\s*`;
/** The whole command is `apply_patch` with a here-document or one quoted word, perhaps after `cd`. */
const PATCH_COMMAND = new RegExp(
  String.raw`^\s*(?:${ENTER})?apply_?patch\s*(?:<<-?\s*(['"]?)(\w+)\2[ \t]*\r?\n((?:(?!\n\3\n).)*?)\n\3|'((?:[^']|'\\'')*)')\s*$`,
  's',
);
/** After an earlier here-document has begun, those words may be only text. */
const RUNS_PATCH = /^(?:(?:(?!<<).)*?(?:&&|;|\n))?\s*apply_?patch\s*<</s;

/** A program and its arguments, as in `["bash", "-lc", "ls"]`. */
function commandOf(words: string[]): string {
  const [program = '', option = '', script] = words;
  if (words.length === 3 && script && /(^|\/)(ba|z)?sh$/.test(program) && /^-l?c$/.test(option)) return script;
  return words.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : shellQuote(word))).join(' ');
}

/** The shell stays where it is, as it does in the agents that have this argument. */
function inFolder(command: string, folder: string): string {
  const enter = `cd -- ${folder.startsWith('~/') ? `~/${shellQuote(folder.slice(2))}` : shellQuote(folder)}`;
  return /^\s*apply_?patch\b/.test(command) ? `${enter} && ${command}` : `(${enter} && { ${command}\n})`;
}

/** Bash would drop these backslashes, and the agents that have this command keep them. */
function hasUnclearEscapes(command: string): boolean {
  const [, , quote, , document = ''] = PATCH_COMMAND.exec(command) ?? [];
  return !quote && /\\[$`\\]/.test(document);
}

export function translate(given: Fields): Fields {
  const { timeout_ms, workdir, ...fields } = renamed(given, {
    command: ['cmd'],
    timeout: ['timeout_seconds'],
    background: ['run_in_background', 'is_background'],
    timeout_ms: [],
    workdir: ['cwd', 'dir_path', 'directory', 'working_directory'],
  });
  if (timeout_ms !== undefined) fields.timeout ??= Number(timeout_ms) / 1000;
  const words = fields.command;
  if (Array.isArray(words) && words.every((word) => typeof word === 'string')) fields.command = commandOf(words);
  if (workdir !== undefined && typeof workdir !== 'string') throw new Error('workdir must be a string.');
  if (typeof fields.command !== 'string') return fields;

  const command = workdir && workdir !== '.' ? inFolder(fields.command, workdir) : fields.command;
  if (RUNS_PATCH.test(command) && !PATCH_COMMAND.test(command)) {
    throw new Error('apply_patch must be the whole command. Send the rest in another call.');
  }
  if (hasUnclearEscapes(command)) {
    throw new Error(
      "in an unquoted here-document it is unclear whether a backslash is meant for the file. Use <<'EOF'.",
    );
  }
  return { ...fields, command };
}

/** There is no such program. A command that runs it is an edit, which is judged and undone like any other. */
export function patchIn(command: string, cwd: string): { tool: Tool; input: Fields } | undefined {
  const found = PATCH_COMMAND.exec(command);
  if (!found) return undefined;
  const [, folder = '.', , , document, quoted = ''] = found;
  const from = (base: string, path: string) => (isAbsolute(path) || /^~(\/|$)/.test(path) ? path : join(base, path));
  const base = from(cwd, folder.replace(/^['"]|['"]$/g, ''));
  const patch = document ?? quoted.replaceAll("'\\''", "'");
  return { tool: applyPatch, input: { input: withPaths(patch, (path) => from(base, path)) } };
}
