// The patch format that OpenAI's models are trained on.
import { clip } from '../../base/wording.ts';
import { headerOf, linesOfPatch } from './patch-headers.ts';

interface HunkLine {
  /** A space marks a line that stays. */
  sign: ' ' | '-' | '+';
  text: string;
}

export interface Hunk {
  /** The lines named after `@@`, such as a class and then its method. The hunk comes after them. */
  landmarks: string[];
  lines: HunkLine[];
  atEndOfFile: boolean;
}

export type Operation =
  | { action: 'add'; path: string; content: string }
  | { action: 'delete'; path: string }
  | { action: 'update'; path: string; moveTo?: string; hunks: Hunk[] };

const BEGIN = '*** Begin Patch';
const END = '*** End Patch';
const END_OF_FILE = '*** End of File';
const LINE_RANGES = /^@@ -\d+(,\d+)? \+\d+(,\d+)? @@/;

const unexpected = (line: string, expected: string) =>
  new Error(`The patch has the line "${clip(line, 200)}" where ${expected}.`);

function withoutTrailingBlanks(lines: string[]): string[] {
  return lines.slice(0, lines.findLastIndex((line) => line !== '') + 1);
}

function parseHunks(lines: string[], path: string): Hunk[] {
  const hunks: Hunk[] = [];
  const startHunk = () => {
    const hunk: Hunk = { landmarks: [], lines: [], atEndOfFile: false };
    hunks.push(hunk);
    return hunk;
  };
  for (const line of lines) {
    const hunk = hunks.at(-1) ?? startHunk();
    // Models often leave out the space before an empty line that stays.
    const sign = line[0] ?? ' ';
    if (line.startsWith('@@')) {
      const landmark = LINE_RANGES.test(line) ? '' : line.replace(/^@@|@@\s*$/g, '').trim();
      const next = hunk.lines.length ? startHunk() : hunk;
      if (landmark) next.landmarks.push(landmark);
    } else if (line.trimEnd() === END_OF_FILE) {
      hunk.atEndOfFile = true;
    } else if (sign === ' ' || sign === '-' || sign === '+') {
      hunk.lines.push({ sign, text: line.slice(1) });
    } else if (sign !== '\\') {
      throw unexpected(line, `a line of ${path} must start with a space, - or +`);
    }
  }
  return hunks.filter((hunk) => hunk.lines.length);
}

function parseContent(lines: string[], path: string): string {
  const content = lines.filter((line) => line !== END_OF_FILE);
  const stray = content.find((line) => line !== '' && !line.startsWith('+'));
  if (stray) throw unexpected(stray, `each line of the new file ${path} must start with +`);
  return content.map((line) => `${line.slice(1)}\n`).join('');
}

function parseOperation([first = '', ...rest]: string[]): Operation {
  const header = headerOf(first);
  if (!header?.path || header.action === 'Move to') {
    throw unexpected(first, '"*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH" must come');
  }
  const { action, path } = header;
  const body = withoutTrailingBlanks(rest);
  if (action === 'Add File') return { action: 'add', path, content: parseContent(body, path) };
  if (action === 'Delete File') return { action: 'delete', path };
  const moveTo = headerOf(body[0] ?? '')?.path;
  const hunks = parseHunks(moveTo ? body.slice(1) : body, path);
  if (!hunks.length && !moveTo) throw new Error(`The patch has no lines for ${path}.`);
  return { action: 'update', path, moveTo, hunks };
}

export function parsePatch(patch: string): Operation[] {
  const lines = linesOfPatch(patch.trim());
  if (lines[0]?.trim() !== BEGIN) throw new Error(`A patch must start with the line "${BEGIN}".`);
  // Without it the patch may have been cut off, and half a change is worse than none.
  if (lines.at(-1)?.trim() !== END) throw new Error(`A patch must end with the line "${END}".`);

  const sections: string[][] = [];
  for (const line of lines.filter((each) => each.trimEnd() !== BEGIN && each.trimEnd() !== END)) {
    const action = headerOf(line)?.action;
    const section = sections.at(-1);
    if (section && (!action || action === 'Move to')) section.push(line);
    else if (line.trim()) sections.push([line]);
  }
  if (!sections.length) throw new Error('The patch names no file.');
  return sections.map(parseOperation);
}
