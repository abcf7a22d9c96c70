// Finds the nodes of a JSON text that a JSONPath names.
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { exec } from 'jsonpath-rfc9535';
import parsePath from 'jsonpath-rfc9535/parser';
import { messageOf } from '../../protocol/failure.ts';
import { lineNumbers } from '../../workspace/edit/bytes.ts';

const QUOTED = String.raw`'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"`;
const HYPHENATED = new RegExp(String.raw`${QUOTED}|(\.?)\.([a-z_]\w*-[\w-]*)`, 'gi');
const LAST_STEP = new RegExp(String.raw`(?<!\.)(?:\.[^.[\]'"*]+|\[\s*(?:-?\d+|${QUOTED})\s*\])$`);

/** Comments and trailing commas are accepted, as in tsconfig.json. */
export function parseJson(text: string, shown: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (root && !first) return root;
  const near = first && JSON.stringify(text.slice(first.offset, first.offset + Math.min(first.length, 20)));
  const cause = text.trim() && first ? `${printParseErrorCode(first.error)} at ${near}` : 'it is empty';
  throw new Error(`${shown}:${lineNumbers(text, [first?.offset ?? 0])[0]}: not valid JSON: ${cause}.`);
}

/** Trae also takes a path without its `$`, and hyphens in a name after a dot. */
export function standardPath(given: string): string {
  const path = given
    .trim()
    .replace(/^(?![$.[])/, '.')
    .replace(/^(?!\$)/, '$$')
    .replace(HYPHENATED, (all, descent, name) => (name ? `${descent && '..'}['${name}']` : all));
  try {
    parsePath(path);
    return path;
  } catch (error) {
    throw new Error(`${given} is not a JSONPath. Write odd names as $['a b']. ${messageOf(error)}`);
  }
}

/** The path of the container, and the key or index in it. */
export function splitPath(path: string): [string, string | number] {
  const last = LAST_STEP.exec(path);
  const step = last && parsePath(`$${last[0]}`).segments[0]?.node;
  const selector = step?.type === 'BracketedSelection' ? step.selectors[0] : step;
  if (last && selector && 'value' in selector && typeof selector.value !== 'object')
    return [path.slice(0, last.index), selector.value];
  throw new Error('To add, the path must end in one key or index, such as $.a.b or $.list[0].');
}

const members = new WeakMap<Node, Map<string, Node | 'twice' | undefined>>();

export function childOf(parent: Node, key: string | number): Node | undefined {
  if (typeof key === 'number') return parent.children?.[key];
  let byKey = members.get(parent);
  if (!byKey) {
    byKey = new Map();
    for (const { children: [name, value] = [] } of parent.children ?? [])
      byKey.set(name?.value, byKey.has(name?.value) ? 'twice' : value);
    members.set(parent, byKey);
  }
  const child = byKey.get(key);
  if (child === 'twice') throw new Error(`The key "${key}" occurs twice in one object. Edit the file as text.`);
  return child;
}

/** The library reports keys as they would be written between single quotes. */
const unescaped = (key: string): string =>
  key.includes('\\')
    ? JSON.parse(`"${key.replace(/\\.|"/g, (part) => ({ "\\'": "'", '"': '\\"' })[part] ?? part)}"`)
    : key;

/** Each match once, with its path. */
export function select(root: Node, path: string): Map<Node, (string | number)[]> {
  const found = new Map<Node, (string | number)[]>();
  exec(getNodeValue(root), path, (_value, steps) => {
    const keys = steps.map((step) => (typeof step === 'string' ? unescaped(step) : step));
    const node = keys.reduce<Node | undefined>((parent, key) => parent && childOf(parent, key), root);
    if (node) found.set(node, keys);
  });
  return found;
}
