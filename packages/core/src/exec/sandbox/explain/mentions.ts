// The paths that a command or its output speaks of.
import { resolve } from 'node:path';

export interface Mention {
  path: string;
  /** The line of output that it stands in. Undefined if it is from the command. */
  line?: string;
}

const QUOTED = /["'`‘“]([^"'`’”\n]*\/[^"'`’”\n]*)/g;
const SEPARATORS = /[\s"'`‘’“”()[\]<>|;,=:&]+/;
/** Errors stand at the start of an output or at its end. */
const EDGE = 3000;
const LONGEST_PATH = 1024;

function wordsIn(text: string): string[] {
  const quoted = [...text.matchAll(QUOTED)].map(([, inner = '']) => inner);
  const bare = text.split(SEPARATORS).map((word) => word.replace(/(?<=\w)\.$/, ''));
  return [...quoted, ...bare].filter((word) => word && word.length < LONGEST_PATH && !word.includes('\0'));
}

export function mentionsIn(command: string, output: string, cwd: string, home: string): Mention[] {
  const absolute = (word: string) =>
    resolve(
      cwd,
      word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home),
    );
  const edges = (text: string) => (text.length > 2 * EDGE ? `${text.slice(0, EDGE)}\n${text.slice(-EDGE)}` : text);
  const looksLikePath = (word: string) => /[/.]/.test(word);
  return [
    ...edges(output)
      .split('\n')
      .flatMap((line) =>
        wordsIn(line)
          .filter(looksLikePath)
          .map((word) => ({ path: absolute(word), line })),
      ),
    ...wordsIn(edges(command)).map((word) => ({ path: absolute(word) })),
  ];
}

export function firstRemark(
  mentions: Mention[],
  remarkOn: (mention: Mention) => string | undefined,
): string | undefined {
  for (const mention of mentions) {
    const remark = remarkOn(mention);
    if (remark) return remark;
  }
  return undefined;
}
