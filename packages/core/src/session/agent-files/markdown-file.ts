// A Markdown file for an agent, with its front matter.
import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findInAnyCase, namesIn } from '../../base/any-case.ts';
import { isUnder } from '../../base/paths.ts';
import { readText } from '../../base/read-text.ts';

const DEEPEST_FOLDER = 5;
const FIELD_CHARS = 20_000;
const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s;
/** A name at the start of a line, and its value, which goes on over lines that are blank, indented or list items. */
const FIELD = /^([\w-]+)[ \t]*:(.*(?:\n(?:[ \t-].*)?$)*)/gm;
/** A comma, unless it is within the braces of a glob or the parentheses of a rule. */
const SEPARATOR = /,(?![^{(]*[})])/;
const TEXT_FILE = /\.(md|mdc|markdown|txt)$|rules$/i;

type Value = string | string[];

/** `disallowedTools`, `disallowed-tools` and `Disallowed_Tools` are one field. */
const keyOf = (name: string) => name.toLowerCase().replace(/[-_]/g, '');
const unquoted = (text: string) => text.trim().replace(/^(['"])(.*)\1$/s, '$2');

/** People leave colons, hashes and globs unquoted, which is not YAML. So a plain value is taken as it stands. */
async function parseValue(written: string): Promise<Value> {
  const text = written.trim();
  if (!/^(['"|>[#]|- )/.test(text)) return text;
  const { parse } = await import('yaml');
  try {
    const { value } = parse(`value: ${written}`, { schema: 'failsafe', logLevel: 'error' });
    return Array.isArray(value) ? value.map(String) : String(value ?? '');
  } catch {
    const items = [...written.matchAll(/^\s*- +(.*)/gm)].map(([, item = '']) => unquoted(item));
    return items.length ? items : text;
  }
}

export class MarkdownFile {
  readonly body: string;
  readonly #fields: Map<string, { name: string; value: Value }>;

  static async read(path: string): Promise<MarkdownFile> {
    const text = readText(path).replace(/\r\n?/g, '\n');
    const [head = '', frontMatter = ''] = FRONT_MATTER.exec(text) ?? [];
    const fields = new Map<string, { name: string; value: Value }>();
    for (const [, name = '', written = ''] of frontMatter.matchAll(FIELD)) {
      if (written.length > FIELD_CHARS) throw new Error(`its field ${name} is longer than ${FIELD_CHARS} characters`);
      fields.set(keyOf(name), { name, value: await parseValue(written) });
    }
    // Prose between two rules is no front matter.
    const isProse = fields.size === 0 && frontMatter.trim() !== '';
    return new MarkdownFile((isProse ? text : text.slice(head.length)).trim(), fields);
  }

  private constructor(body: string, fields: Map<string, { name: string; value: Value }>) {
    this.body = body;
    this.#fields = fields;
  }

  /** Empty if the field is not there. */
  text(name: string): string {
    return [this.#fields.get(keyOf(name))?.value ?? ''].flat().join(' ');
  }

  flag(name: string): boolean | undefined {
    if (/^(true|yes|on|1)\b/i.test(this.text(name))) return true;
    return /^(false|no|off|0)\b/i.test(this.text(name)) ? false : undefined;
  }

  /** From a YAML list, or from items with commas between them. Undefined if the field is not there or is blank. */
  list(name: string): string[] | undefined {
    const value = this.#fields.get(keyOf(name))?.value;
    if (!value) return undefined;
    const items = Array.isArray(value) ? value : value.replace(/^\[(.*)\]$/s, '$1').split(SEPARATOR);
    return items.map(unquoted).filter(Boolean);
  }

  /** Those of the names that the front matter has, as it spells them. */
  fieldsAmong(names: string[]): string[] {
    return names.flatMap((name) => this.#fields.get(keyOf(name))?.name ?? []);
  }
}

/** Undefined for a link that leads nowhere, or in a circle. */
function statsOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export const isFile = (path: string): boolean => statsOf(path)?.isFile() ?? false;
export const isFolder = (path: string): boolean => statsOf(path)?.isDirectory() ?? false;

/** The files with such a name in a subfolder of `base`, and in the folders under that. */
export function filesUnder(base: string, subfolder: string, pattern: RegExp): string[] {
  const visited = new Set<string>();
  function walk(folder: string, depth: number): string[] {
    if (depth > DEEPEST_FOLDER || !isFolder(folder) || visited.has(realpathSync(folder))) return [];
    visited.add(realpathSync(folder));
    return namesIn(folder).flatMap((name) => {
      const path = join(folder, name);
      if (name.startsWith('.')) return [];
      return pattern.test(name) && isFile(path) ? [path] : walk(path, depth + 1);
    });
  }
  const folder = findInAnyCase(base, subfolder);
  return folder ? walk(folder, 0) : [];
}

/** Through a link, a cloned project could otherwise have any file of the user's sent to the model. */
export function requireTextWithin(top: string, path: string): void {
  const real = realpathSync(path);
  if (!isUnder(real, top)) throw new Error('it links to a file outside the project');
  if (!TEXT_FILE.test(real)) throw new Error('it links to a file that is not Markdown');
}
