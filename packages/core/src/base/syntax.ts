// What each piece of some code is, for a frontend to colour. The grammars are large, so this is an entry of its own.
import { common, createLowlight } from 'lowlight';

export type Role = 'comment' | 'keyword' | 'string' | 'deletion' | 'literal' | 'title';

export interface Token {
  text: string;
  role?: Role;
}

/** Grammars take quadratic time on minified code. */
const LONG_LINE = /^.{1000}/m;
/** By highlight.js's class names. */
const ROLES: [RegExp, Role][] = [
  [/comment|quote|meta/, 'comment'],
  [/keyword|selector-tag|name$/, 'keyword'],
  [/string|regexp|addition/, 'string'],
  [/deletion/, 'deletion'],
  [/number|literal|type|built_in|attr|symbol/, 'literal'],
  [/title|section|strong/, 'title'],
];

type Lowlight = ReturnType<typeof createLowlight>;
type Node = ReturnType<Lowlight['highlight']>['children'][number];

let lowlight: Lowlight | undefined;

function flatten(node: Node, role?: Role): Token[] {
  if (node.type === 'text') return [{ text: node.value, role }];
  if (node.type !== 'element') return [];
  const own = ROLES.find(([names]) => names.test(String(node.properties.className)))?.[1];
  return node.children.flatMap((child) => flatten(child, own ?? role));
}

/** `language` is a name or a file's ending. Undefined if the code cannot be told apart. */
export function tokensOf(code: string, language: string): Token[] | undefined {
  lowlight ??= createLowlight(common);
  const name = language.toLowerCase();
  if (!lowlight.registered(name) || LONG_LINE.test(code)) return undefined;
  return lowlight.highlight(name, code).children.flatMap((node) => flatten(node));
}
