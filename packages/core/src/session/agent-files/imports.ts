import { resolve } from 'node:path';
import { isFile } from './markdown-file.ts';

const CODE_OR_COMMENT = /^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]*`|<!--.*?-->/gms;
const IMPORT = /(?<=^|[\s(*])@((?:\\ |[^\s*)])+)/g;

/** The files that a text names after `@`, outside code and comments. A name that is no file is only text. */
export function importsIn(text: string, folder: string, home: string): string[] {
  return [...text.replace(CODE_OR_COMMENT, '').matchAll(IMPORT)].flatMap(([, written = '']) => {
    const name = written.replaceAll('\\ ', ' ').replace(/^~(?=\/)/, () => home);
    const withoutPunctuation = name.replace(/#.*|[.,;:!?]+$/, '');
    return [name, withoutPunctuation].map((each) => resolve(folder, each)).find(isFile) ?? [];
  });
}
