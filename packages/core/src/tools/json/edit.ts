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
  const headline = count(found.size, 'match', 'matches');
  if (!found.size) return { text: `Nothing matches ${path}.`, headline };
  let shown = '';
  for (const [node, keys] of found) {
    if (shown.length > VIEW_CHARS) break;
    const steps = keys.map((key) => `[${JSON.stringify(key)}]`).join('');
    shown += node === root ? text : `$${steps}: ${text.slice(node.offset, endOf(node))}\n`;
  }
  const more = shown.length > VIEW_CHARS ? '\n[Cut short. Use a narrower json_path.]' : '';
  return { text: clip(shown.trimEnd(), VIEW_CHARS).replaceAll('\r\n', '\n') + more, headline };
}

function add(splicer: JsonSplicer, parent: Node, key: string | number, value: unknown): void {
  if (typeof key === 'number') {
    if (parent.type !== 'array') throw new Error(`An index can be added only to an array, not to this ${parent.type}.`);
    splicer.insert(parent, key, value);
    return;
  }
  if (parent.type !== 'object') throw new Error(`A key can be added only to an object, not to this ${parent.type}.`);
  const existing = childOf(parent, key);
  if (existing) splicer.set(existing, value);
  else splicer.insert(parent, key, value);
}

function change(text: string, path: string, { operation, file_path, value, pretty_print }: JsonEdit) {
  const root = parseJson(text, file_path);
  const addition = operation === 'add' ? splitPath(path) : undefined;
  const target = addition?.container ?? path;
  const nodes = [...select(root, target).keys()];
  if (!nodes.length) {
    const advice = operation === 'set' ? ' Use add for a new key.' : '';
    throw new Error(`Nothing in ${file_path} matches ${target}.${advice}`);
  }
  const splicer = new JsonSplicer(text, root, pretty_print);
  if (operation === 'remove') {
    splicer.remove(nodes);
  } else {
    for (const node of nodes) {
      if (addition) add(splicer, node, addition.key, value);
      else splicer.set(node, value);
    }
  }
  return { text: splicer.result(), remark: `, ${count(nodes.length, 'match', 'matches')}` };
}

/** What an edit brings into the file. An added key comes from the path. */
function incomingText({ operation, value }: JsonEdit, path: string): string {
  if (operation === 'remove') return '';
  return JSON.stringify(value) + (operation === 'add' ? path : '');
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
      return transformFile(context, file, incomingText(edit, path), (text) => change(text, path, edit));
    }
    // Keys are hidden first, so that a filter cannot probe them.
    const text = workspace.redact(readWhole(context, file));
    return view(text, parseJson(text, file), path);
  } catch (error) {
    throw error instanceof RangeError ? new Error(`${file} is nested too deeply, or the result is too large.`) : error;
  }
}
