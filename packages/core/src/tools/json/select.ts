// Finds the nodes of a JSON text that a JSONPath names.
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { exec } from 'jsonpath-rfc9535';
import parsePath from 'jsonpath-rfc9535/parser';
import { messageOf } from '../../protocol/failure.ts';
import { lineNumbers } from '../../workspace/edit/bytes.ts';

const QUOTED = String.raw`'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"`;
/** A name with hyphens after one or two dots. Quoted names match too, so that their insides are passed over. */
const HYPHENATED = new RegExp(String.raw`${QUOTED}|(\.?)\.([a-z_]\w*-[\w-]*)`, 'gi');
/** A closing `.name`, `[0]` or `['name']`. */
const LAST_STEP = new RegExp(String.raw`(?<!\.)(?:\.[^.[\]'"*]+|\[\s*(?:-?\d+|${QUOTED})\s*\])$`);

const QUOTED_CHARS = 20;

const lineOf = (text: string, offset = 0) => lineNumbers(text, [offset])[0];

/** Comments and trailing commas are accepted, as in tsconfig.json. */
export function parseJson(text: string, shown: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (root && !first) return root;
  if (!first || !text.trim()) throw new Error(`${shown}:${lineOf(text, first?.offset)}: not valid JSON: it is empty.`);
  const near = JSON.stringify(text.slice(first.offset, first.offset + Math.min(first.length, QUOTED_CHARS)));
  const cause = `${printParseErrorCode(first.error)} at ${near}`;
  throw new Error(`${shown}:${lineOf(text, first.offset)}: not valid JSON: ${cause}.`);
}

function fromRoot(path: string): string {
  if (path.startsWith('$')) return path;
  return path.startsWith('.') || path.startsWith('[') ? `$${path}` : `$.${path}`;
}

/** Trae also takes a path without its `$`, and hyphens in a name after a dot. */
export function standardPath(given: string): string {
  const inBrackets = (whole: string, secondDot: string, name?: string) =>
    name ? `${secondDot && '..'}['${name}']` : whole;
  const path = fromRoot(given.trim()).replace(HYPHENATED, inBrackets);
  try {
    parsePath(path);
    return path;
  } catch (error) {
    throw new Error(`${given} is not a JSONPath. Write odd names as $['a b']. ${messageOf(error)}`);
  }
}

/** The path of the container, and the key or index in it. */
export function splitPath(path: string): { container: string; key: string | number } {
  const last = LAST_STEP.exec(path);
  const step = last && parsePath(`$${last[0]}`).segments[0]?.node;
  const selector = step?.type === 'BracketedSelection' ? step.selectors[0] : step;
  if (last && selector && 'value' in selector && typeof selector.value !== 'object') {
    return { container: path.slice(0, last.index), key: selector.value };
  }
  throw new Error('To add, the path must end in one key or index, such as $.a.b or $.list[0].');
}

type Members = Map<string, Node | 'twice' | undefined>;

/** Kept for each object, since a path can match thousands of one object's keys. */
const knownMembers = new WeakMap<Node, Members>();

function membersOf(object: Node): Members {
  const members: Members = new Map();
  for (const property of object.children ?? []) {
    const [name, value] = property.children ?? [];
    members.set(name?.value, members.has(name?.value) ? 'twice' : value);
  }
  knownMembers.set(object, members);
  return members;
}

export function childOf(parent: Node, key: string | number): Node | undefined {
  if (typeof key === 'number') return parent.children?.[key];
  const child = (knownMembers.get(parent) ?? membersOf(parent)).get(key);
  if (child === 'twice') throw new Error(`The key "${key}" occurs twice in one object. Edit the file as text.`);
  return child;
}

/** How the quotes of a single-quoted string are written in a double-quoted one. */
const REQUOTED: Record<string, string> = { "\\'": "'", '"': '\\"' };

/** The library reports keys as they would be written between single quotes. */
function unescaped(key: string): string {
  if (!key.includes('\\')) return key;
  return JSON.parse(`"${key.replace(/\\.|"/g, (part) => REQUOTED[part] ?? part)}"`);
}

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
