import type { Node } from 'jsonc-parser';
import { clip, count, megabytes } from '../../base/wording.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import { statFile } from '../../workspace/edit/checks.ts';
import { readWhole, transformFile } from '../../workspace/edit/edit.ts';
import type { FileContext } from '../../workspace/file-context.ts';
import { childOf, parseJson, select, splitPath, standardPath } from './select.ts';
import { endOf, JsonSplicer } from './splice.ts';

const SIZE_LIMIT = 16 * 2 ** 20;
const VIEW_CHARS = 30_000;

interface JsonEdit {
  operation: 'view' | 'set' | 'add' | 'remove';
  file_path: string;
  json_path?: string;
  value?: unknown;
  pretty_print: boolean;
}

/** Shows the source, where parsing it would round long numbers. */
function view(text: string, root: Node, path: string): ToolOutput {
  const found = select(root, path);
  let shown = '';
  for (const [node, keys] of found) {
    if (shown.length > VIEW_CHARS) break;
    const label = keys.map((key) => `[${JSON.stringify(key)}]`).join('');
    shown += label ? `$${label}: ${text.slice(node.offset, endOf(node))}\n` : text;
  }
  const more = shown.length > VIEW_CHARS ? '\n[Cut short. Use a narrower json_path.]' : '';
  return {
    text: clip(shown.trimEnd(), VIEW_CHARS).replaceAll('\r\n', '\n') + more || `Nothing matches ${path}.`,
    headline: count(found.size, 'match', 'matches'),
  };
}

function add(splicer: JsonSplicer, parent: Node, key: string | number, value: unknown): void {
  const [needed, what] = typeof key === 'string' ? ['object', 'A key'] : ['array', 'An index'];
  if (parent.type !== needed) throw new Error(`${what} can be added only to an ${needed}, not to this ${parent.type}.`);
  const existing = typeof key === 'string' && childOf(parent, key);
  if (existing) splicer.set(existing, value);
  else splicer.insert(parent, key, value);
}

function change(text: string, path: string, { operation, file_path, value, pretty_print }: JsonEdit) {
  const root = parseJson(text, file_path);
  const [target, key] = operation === 'add' ? splitPath(path) : [path];
  const nodes = [...select(root, target).keys()];
  if (!nodes.length)
    throw new Error(
      `Nothing in ${file_path} matches ${target}.${operation === 'set' ? ' Use add for a new key.' : ''}`,
    );
  const splicer = new JsonSplicer(text, root, pretty_print);
  if (operation === 'remove') splicer.remove(nodes);
  else if (key === undefined) for (const node of nodes) splicer.set(node, value);
  else for (const node of nodes) add(splicer, node, key, value);
  return { text: splicer.result(), remark: `, ${count(nodes.length, 'match', 'matches')}` };
}

export function editJson(context: FileContext, edit: JsonEdit): ToolOutput {
  const { workspace } = context;
  const { operation, file_path: file, json_path, value } = edit;
  if (!json_path && operation !== 'view') throw new Error(`${operation} needs json_path.`);
  if (value === undefined && (operation === 'set' || operation === 'add')) throw new Error(`${operation} needs value.`);
  if (statFile(workspace.resolve(file), file).size > SIZE_LIMIT)
    throw new Error(`${file} is over the ${megabytes(SIZE_LIMIT)} limit for JSON. Use a shell command such as jq.`);
  const path = standardPath(json_path || '$');
  try {
    if (operation !== 'view') {
      const incoming = operation === 'remove' ? '' : JSON.stringify(value) + (operation === 'add' ? path : '');
      return transformFile(context, file, incoming, (text) => change(text, path, edit));
    }
    // Keys are hidden first, so that a filter cannot probe them.
    const text = workspace.redact(readWhole(context, file));
    return view(text, parseJson(text, file), path);
  } catch (error) {
    throw error instanceof RangeError ? new Error(`${file} is nested too deeply, or the result is too large.`) : error;
  }
}
