// The model reads a notebook as cells, so that is the text which its edits must match.
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { cellsOf, isNotebook } from '../read/notebook.ts';
import { endingAt, lineStart, linesOf, toBytes, toText } from './bytes.ts';
import type { OpenFile } from './open-file.ts';

/** Stands between two cells while they are edited as one text. */
const BORDER = '\n[The next cell starts here.]\n';

/** A cell's source as JSON, laid out like the one that it replaces. */
function sourceJson(body: string, old: Node, source: string): string {
  const quoted = (bytes: string) => toBytes(JSON.stringify(toText(bytes)));
  if (old.type === 'string') return quoted(source);
  const lines = linesOf(source).map(quoted);
  const [indent = ''] = /^[ \t]*/.exec(body.slice(lineStart(body, old.offset), old.offset)) ?? [];
  if (!indent || !lines.length) return `[${lines.join(', ')}]`;
  const [step = ' '] = /(?<=\n)[ \t]+/.exec(body) ?? [];
  const ending = endingAt(body, old.offset);
  return `[${lines.map((line) => ending + indent + step + line).join(',')}${ending}${indent}]`;
}

function withSources(body: string, before: string[], after: string[]): string {
  const root = parseTree(body);
  let result = body;
  // From the end, so that the offsets of earlier cells hold.
  for (const [index, source] of [...after.entries()].reverse()) {
    const node = root && findNodeAtLocation(root, ['cells', index, 'source']);
    if (!node || source === before[index]) continue;
    result = result.slice(0, node.offset) + sourceJson(body, node, source) + result.slice(node.offset + node.length);
  }
  return result;
}

/** Edits a file's body. In a notebook it edits the cells, or else the JSON, as for metadata or a new cell. */
export function editText<Edited extends { text: string }>(
  { real, body }: OpenFile,
  edit: (text: string) => Edited,
): Edited {
  const sources = isNotebook(real) && cellsOf(toText(body))?.map(({ source }) => toBytes(source));
  if (!sources) return edit(body);
  try {
    const edited = edit(sources.join(BORDER));
    const after = edited.text.split(BORDER);
    if (after.length !== sources.length) throw new Error('An edit of a notebook must stay inside one cell.');
    return { ...edited, text: withSources(body, sources, after) };
  } catch (errorInCells) {
    try {
      return edit(body);
    } catch {
      throw errorInCells;
    }
  }
}
