// Fills in the placeholders of a skill or a command that the user has called.
import { dirname } from 'node:path';
import { splitWords } from '../../base/split-words.ts';
import { MarkdownFile } from './markdown-file.ts';

export const INLINE_COMMAND = /(?<=^|\s)!`[^`\n]+`|^```!/m;
/** `$NAME`, `$ARGUMENTS[0]`, `${NAME}` or `$0`, but not a price such as `$1.50`. */
const PLACEHOLDER = /(?<!\\)\$(?:[a-z_]\w*(?:\[\d+\])?|\{\w+\})|(?<![\\\w])\$\d(?!\w|[.,]\d)/gi;

interface Call {
  /** All that the user typed after the name. */
  typed: string;
  root: string;
  sessionId: string;
}

function valuesFor(file: MarkdownFile, path: string, { typed, root, sessionId }: Call): Map<string, string> {
  const words = splitWords(typed);
  const names = file.list('arguments')?.flatMap((item) => item.split(/\s+/)) ?? [];
  // `$0` is the first word, but files for earlier versions of Claude Code begin with `$1`.
  const firstNumber = /\$0\b/.test(file.body) ? 0 : 1;
  const values = new Map([['$ARGUMENTS', typed]]);
  const variables = { CLAUDE_SKILL_DIR: dirname(path), CLAUDE_PROJECT_DIR: root, CLAUDE_SESSION_ID: sessionId };
  for (const [name, value] of Object.entries(variables)) values.set(`\${${name}}`, value);
  for (const [index, name] of names.entries()) values.set(`$${name}`, words[index] ?? '');
  for (const [index, word] of words.entries()) {
    values.set(`$ARGUMENTS[${index}]`, word);
    values.set(`$${index + firstNumber}`, word);
  }
  return values;
}

export async function skillText(path: string, call: Call): Promise<string> {
  const file = await MarkdownFile.read(path);
  const values = valuesFor(file, path, call);
  const filled = file.body.replace(PLACEHOLDER, (placeholder) => values.get(placeholder) ?? placeholder);
  const hasCommands = INLINE_COMMAND.test(file.body);
  return hasCommands ? `${filled}\n\nFirst run each command that is marked with "!" above, to get its output.` : filled;
}
