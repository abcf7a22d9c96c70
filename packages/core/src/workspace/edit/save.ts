import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { swapIn, writeInPlace } from '../../base/save-file.ts';
import { count } from '../../base/wording.ts';
import type { FileChange, ToolOutput } from '../../protocol/index.ts';
import type { FileContext, FileEdit } from '../file-context.ts';
import { digestOf } from './bytes.ts';
import { describeChange } from './diff.ts';
import { encodeBody, type OpenFile } from './open-file.ts';

/** What a file is to become. */
export interface Draft {
  file: OpenFile;
  /** Undefined deletes the file. */
  body: string | undefined;
  /** Follows the counts in the result, as in ", 3 replacements". */
  remark?: string;
}

type Write = Draft & FileEdit;

function isChanged({ file, body }: Draft): boolean {
  return body !== (file.stored ? file.body : undefined);
}

function turnInto({ real, mode }: OpenFile, from: Buffer | undefined, to: Buffer | undefined): void {
  if (!to) {
    rmSync(real);
  } else if (from) {
    writeInPlace(real, to);
  } else {
    mkdirSync(dirname(real), { recursive: true });
    swapIn(real, to, mode === undefined ? undefined : { mode });
  }
}

function writeAllOrNone(writes: Write[]): void {
  // A file is deleted last, so that what it held is on the disk until all else is.
  const inOrder = [...writes.filter(({ after }) => after), ...writes.filter(({ after }) => !after)];
  const done: Write[] = [];
  try {
    for (const write of inOrder) {
      turnInto(write.file, write.before, write.after);
      done.push(write);
    }
  } catch (error) {
    for (const { file, before, after } of done.reverse()) turnInto(file, after, before);
    throw error;
  }
}

function countsOf(changes: FileChange[]): string {
  const sum = (key: 'added' | 'removed') => changes.reduce((total, change) => total + change[key], 0);
  return `+${sum('added')} -${sum('removed')}`;
}

function report({ before, after, change, remark = '' }: Write): string {
  if (!after) return `Deleted ${change.path}.`;
  return `${before ? 'Edited' : 'Created'} ${change.path} (${countsOf([change])})${remark}.`;
}

/** Saves all of the drafts, or none. Every editing tool ends here. */
export function save({ workspace, seen, dryRun, onEdit }: FileContext, drafts: Draft[]): ToolOutput {
  const shown = ({ file }: Draft) => workspace.display(file.real);
  const writes = drafts.filter(isChanged).map((draft): Write => {
    const { file, body } = draft;
    const after = body === undefined ? undefined : encodeBody(file, body);
    const change = describeChange(shown(draft), file.body, body ?? '');
    return { ...draft, path: file.real, before: file.stored, after, change };
  });
  if (!writes.length)
    return { text: `${drafts.map(shown).join(', ')} already has this content.`, headline: 'no change' };

  if (!dryRun) {
    writeAllOrNone(writes);
    for (const { file, after } of writes) if (after) seen.noteWritten(file.real, digestOf(after), file.known);
  }
  for (const write of writes) onEdit?.(write);
  const changes = writes.map(({ change }) => change);
  const text = writes.map(report).join('\n');
  if (changes.length === 1) return { text, headline: countsOf(changes), change: changes[0] };
  return { text, headline: `${count(changes.length, 'file')}, ${countsOf(changes)}` };
}
