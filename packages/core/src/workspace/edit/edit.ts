// The file engine. Every editing tool is a thin face on these functions.

import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { HIDDEN_KEY } from '../../base/redact.ts';
import { saveFile } from '../../base/save-file.ts';
import { count } from '../../base/wording.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import type { FileContext } from '../file-context.ts';
import type { Knowledge } from '../seen-files.ts';
import type { Workspace } from '../workspace.ts';
import { BOM, endingAt, linesOf, toBytes, toText } from './bytes.ts';
import { requireEditable, requireText, statFile } from './checks.ts';
import { describeChange } from './diff.ts';
import { replaceText, rewrite } from './replace.ts';

const digest = (bytes: Buffer) => createHash('sha1').update(bytes).digest('hex');

interface Opened {
  real: string;
  exists: boolean;
  bom: string;
  /** The bytes after the BOM, one per character. */
  body: string;
  known: Knowledge;
}

function requireNoMarker(workspace: Workspace, path: string, incoming: string, present: string): void {
  if (!incoming.includes(HIDDEN_KEY) || (present.includes(HIDDEN_KEY) && workspace.redact(present) === present)) return;
  throw new Error(
    `${HIDDEN_KEY} stands for a key that is hidden from you, so it cannot be matched or written in ${path}. Edit only the other lines.`,
  );
}

function openFile({ workspace, seen }: FileContext, path: string, incoming: string, mayCreate: boolean): Opened {
  const real = workspace.resolve(path);
  if (mayCreate && !existsSync(real)) {
    requireNoMarker(workspace, path, incoming, '');
    return { real, exists: false, bom: '', body: '', known: 'whole' };
  }
  requireEditable(statFile(real, path).size, path);
  const bytes = readFileSync(real);
  requireText(bytes, path);
  if (/[^\0-\x7f]/.test(incoming) && !isUtf8(bytes)) {
    throw new Error(
      `${path} is not UTF-8, so only ASCII can be written into it safely. Use a shell command with iconv.`,
    );
  }
  const all = bytes.toString('latin1');
  requireNoMarker(workspace, path, incoming, all);
  const bom = all.startsWith(BOM) ? BOM : '';
  const known = all ? seen.knowledgeOf(real, digest(bytes)) : 'whole';
  return { real, exists: true, bom, body: all.slice(bom.length), known };
}

function commit({ workspace, seen, dryRun }: FileContext, file: Opened, body: string, remark = ''): ToolOutput {
  const shown = workspace.display(file.real);
  if (file.exists && body === file.body) return { text: `${shown} already has this content.`, headline: 'no change' };
  const bytes = Buffer.from(file.bom + body, 'latin1');
  if (!dryRun) {
    saveFile(file.real, bytes);
    seen.noteWritten(file.real, digest(bytes), file.known);
  }
  const change = describeChange(shown, file.body, body);
  const headline = `+${change.added} -${change.removed}`;
  return { text: `${file.exists ? 'Edited' : 'Created'} ${shown} (${headline})${remark}.`, headline, change };
}

const staleError = (path: string) => new Error(`${path} has changed since you read it. Read it again first.`);

export function writeFile(context: FileContext, path: string, content: string): ToolOutput {
  const file = openFile(context, path, content, true);
  if (file.known === 'outdated') throw staleError(path);
  if (file.known === 'none') throw new Error(`${path} exists and you have not read it. Read it before overwriting it.`);
  if (file.known === 'part')
    throw new Error(`You have seen only part of ${path}, and the rest would be lost. Read it all, or edit that part.`);
  const next = toBytes(file.bom ? content.replace(/^\ufeff/, '') : content);
  const keepEndings = file.body.includes('\r\n') && !next.includes('\r');
  const kept = keepEndings ? rewrite(file.body, file.body, next, endingAt(file.body, 0)) : next;
  // Content that differs in nothing but its endings is written for the sake of them.
  return commit(context, file, kept === file.body ? next : kept);
}

export function createFile(context: FileContext, path: string, content: string): ToolOutput {
  const file = openFile(context, path, content, true);
  if (file.body) throw new Error(`${path} exists already. Give the text to replace in it.`);
  return commit(context, file, toBytes(content));
}

export function replaceInFile(context: FileContext, path: string, old: string, next: string, all = false): ToolOutput {
  if (old === '') return createFile(context, path, next);
  if (old === next) throw new Error('old_str and new_str are the same.');
  const file = openFile(context, path, next, false);
  requireNoMarker(context.workspace, path, old, file.body);
  const { text, times } = replaceText(file.body, toBytes(old), toBytes(next), all);
  return commit(context, file, text, all ? `, ${count(times, 'replacement')}` : '');
}

/** A file's text after its BOM. One that is not UTF-8 is read byte for byte, so that it can be written back. */
function decoded({ body }: Opened): { text: string; encode(text: string): string } {
  return isUtf8(Buffer.from(body, 'latin1')) ? { text: toText(body), encode: toBytes } : { text: body, encode: String };
}

export const readWhole = (context: FileContext, path: string): string =>
  decoded(openFile(context, path, '', false)).text;

/** Saves what `change` makes of a file's text. `incoming` is whatever of that comes from the model. */
export function transformFile(
  context: FileContext,
  path: string,
  incoming: string,
  change: (text: string) => { text: string; remark: string },
): ToolOutput {
  const file = openFile(context, path, incoming, false);
  const { text, encode } = decoded(file);
  const changed = change(text);
  return commit(context, file, encode(changed.text), changed.remark);
}

/** Inserts whole lines after line `after`; 0 is the top. */
export function insertLines(context: FileContext, path: string, after: number, text: string): ToolOutput {
  const file = openFile(context, path, text, false);
  if (file.known === 'outdated') throw staleError(path);
  const lines = linesOf(file.body);
  if (after > lines.length) throw new Error(`${path} has only ${count(lines.length, 'line')}.`);
  const head = lines.slice(0, after).join('');
  const ending = endingAt(file.body, head.length - 1);
  const added = toBytes(text)
    .replace(/\r?\n$/, '')
    .replace(/\r?\n/g, ending);
  const placed = head === '' || head.endsWith('\n') ? added + ending : ending + added;
  return commit(context, file, head + placed + file.body.slice(head.length));
}
