// Models are trained on other agents' schemas, and keep to them out of habit.
import { isDeepStrictEqual } from 'node:util';
import type { Fields } from './tool.ts';

export const PATH = ['file_path', 'absolute_path', 'target_file', 'filename', 'file'];
export const FOLDER = ['dir_path', 'directory', 'dir', 'folder', 'target_directory', ...PATH];
export const OLD_TEXT = ['old_string', 'old_text'];
export const NEW_TEXT = ['new_string', 'new_text'];

/** `filePath` and `file_path` are one name. The case of a flag such as `-C` matters. */
const spelling = (name: string) => (name.startsWith('-') ? name : name.toLowerCase().replaceAll('_', ''));

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Gives each field its own name in place of a synonym. Throws if two names for one field disagree. */
export function renamed(given: Fields, synonyms: Record<string, string[]>): Fields {
  const ownNames = new Map<string, string>();
  for (const [own, others] of Object.entries(synonyms)) {
    for (const name of [own, ...others]) ownNames.set(spelling(name), own);
  }
  const fields = new Map<string, { writtenAs: string; value: unknown }>();
  for (const [writtenAs, value] of Object.entries(given)) {
    const name = ownNames.get(spelling(writtenAs)) ?? writtenAs;
    const earlier = fields.get(name);
    if (earlier && !isDeepStrictEqual(earlier.value, value)) {
      throw new Error(`${earlier.writtenAs} and ${writtenAs} mean the same here, and they differ. Send only ${name}.`);
    }
    fields.set(name, { writtenAs, value });
  }
  return Object.fromEntries([...fields].map(([name, { value }]) => [name, value]));
}

/** A path with a star in it is a glob. */
export function withGlobApart({ path, ...fields }: Fields): Fields {
  const isGlob = typeof path === 'string' && path.includes('*') && fields.glob === undefined;
  return isGlob ? { ...fields, glob: path } : { ...fields, path };
}

/** Some models write a number, a truth value or a list as JSON inside a string. Any other value is left alone. */
export function unquoted(value: unknown): unknown {
  if (typeof value !== 'string' || !value.isWellFormed()) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** Translates each object of a list. Anything else is left for the schema to refuse. */
export function eachOf(list: unknown, translate: (item: Fields) => Fields): unknown {
  const items = unquoted(list);
  return Array.isArray(items) ? items.map((item) => (isFields(item) ? translate(item) : item)) : list;
}

/** A value's own word in place of a synonym. */
export const reworded = (value: unknown, words: Record<string, string>): unknown =>
  typeof value === 'string' && Object.hasOwn(words, value) ? words[value] : value;
