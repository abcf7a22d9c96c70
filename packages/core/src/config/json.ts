import { type ParseError, parse, parseTree, printParseErrorCode } from 'jsonc-parser';
import { UsageError } from '../protocol/failure.ts';
import type { Document } from './document.ts';

const sameKey = (a: unknown, b: unknown) => String(a).toLowerCase() === String(b).toLowerCase();
const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

export function parseDocument(text: string, path: string): Document {
  const lineAt = (offset: number) => text.slice(0, offset).split(/\r\n?|\n/).length;
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, LENIENT);
  const [first] = errors;
  if (first) {
    const cause = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new UsageError(`${path}:${lineAt(first.offset)}: not valid JSON: ${cause}.`);
  }
  return {
    value,
    lineOf(location) {
      let node = parseTree(text, [], LENIENT);
      for (const key of location) {
        const named = node?.children?.find(({ children }) => sameKey(children?.[0]?.value, key));
        node = named?.children?.[1] ?? node;
      }
      return node && lineAt(node.offset);
    },
  };
}
