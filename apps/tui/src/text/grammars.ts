import { common, createLowlight } from 'lowlight';
import { BOLD, CYAN, DIM, GREEN, MAGENTA, RED, type Span } from './style.ts';

const lowlight = createLowlight(common);
const STYLES: [RegExp, string][] = [
  [/comment|quote|meta/, DIM],
  [/keyword|selector-tag|name$/, MAGENTA],
  [/string|regexp|addition/, GREEN],
  [/deletion/, RED],
  [/number|literal|type|built_in|attr|symbol/, CYAN],
  [/title|section|strong/, BOLD],
];

type Node = ReturnType<typeof lowlight.highlight>['children'][number];

function flatten(node: Node, style?: string): Span[] {
  if (node.type === 'text') return [{ text: node.value, style }];
  if (node.type !== 'element') return [];
  const own = STYLES.find(([names]) => names.test(String(node.properties.className)))?.[1];
  return node.children.flatMap((child) => flatten(child, own ?? style));
}

export const colourCode = (code: string, language: string): Span[] | undefined =>
  lowlight.registered(language)
    ? lowlight.highlight(language, code).children.flatMap((node) => flatten(node))
    : undefined;
