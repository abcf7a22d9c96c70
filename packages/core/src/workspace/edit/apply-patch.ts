import { lstatSync, readFileSync } from 'node:fs';
import { messageOf } from '../../protocol/failure.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import type { FileContext } from '../file-context.ts';
import { isBinary } from '../read/encoding.ts';
import { editText } from './cells.ts';
import { missing, requireEditable, statFile } from './checks.ts';
import { overwritten } from './edit.ts';
import { applyHunks } from './hunks.ts';
import { newFile, type OpenFile, openFile, openOrCreate, requireKnownWhole, requireSafeToWrite } from './open-file.ts';
import { type Hunk, type Operation, parsePatch } from './parse-patch.ts';
import { type Draft, save } from './save.ts';

/** The files as the operations so far have left them. Nothing is on the disk yet. */
class Drafts {
  readonly #context: FileContext;
  readonly #byPath = new Map<string, Draft>();

  constructor(context: FileContext) {
    this.#context = context;
  }

  get all(): Draft[] {
    return [...this.#byPath.values()];
  }

  apply(operation: Operation): void {
    const { path } = operation;
    if (operation.action === 'add') {
      this.#add(path, operation.content);
    } else if (operation.action === 'delete') {
      this.#delete(path);
    } else {
      this.#update(path, operation.hunks);
      if (operation.moveTo) this.#move(path, operation.moveTo);
    }
  }

  #draftOf(path: string, open: (context: FileContext, path: string) => OpenFile): Draft {
    const real = this.#context.workspace.resolve(path);
    const earlier = this.#byPath.get(real);
    if (earlier) return earlier;
    const file = open(this.#context, path);
    const draft = { file, body: file.stored && file.body };
    this.#byPath.set(real, draft);
    return draft;
  }

  #add(path: string, content: string): void {
    const draft = this.#draftOf(path, openOrCreate);
    requireSafeToWrite(this.#context.workspace, draft.file, content);
    if (draft.body !== undefined) requireKnownWhole(draft.file);
    draft.body = overwritten(draft.file, content);
  }

  #delete(path: string): void {
    // Every other operation follows a link, and this one would delete what it leads to.
    if (lstatSync(this.#context.workspace.absolute(path), { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw new Error('It is a link. Use rm or mv.');
    }
    const draft = this.#draftOf(path, openTextOrBinary);
    if (draft.body === undefined) throw missing(path);
    draft.body = undefined;
  }

  #update(path: string, hunks: Hunk[]): void {
    const draft = this.#draftOf(path, openFile);
    if (draft.body === undefined) throw missing(path);
    const added = hunks.flatMap(({ lines }) => lines.filter(({ sign }) => sign === '+').map(({ text }) => text));
    requireSafeToWrite(this.#context.workspace, draft.file, added.join('\n'));
    draft.body = editText({ ...draft.file, body: draft.body }, (text) => ({ text: applyHunks(text, hunks) })).text;
  }

  #move(from: string, to: string): void {
    const source = this.#draftOf(from, openFile);
    const target = this.#draftOf(to, openOrCreate);
    if (target === source) return;
    if (target.body !== undefined) throw new Error(`It cannot move to ${to}, which exists.`);
    const { mode, encoding, bom, bareReturns, known } = source.file;
    target.file = { ...target.file, mode, encoding, bom, bareReturns, known };
    target.body = source.body;
    this.#delete(from);
  }
}

/** A binary file cannot be edited, but it can be deleted. */
function openTextOrBinary(context: FileContext, path: string): OpenFile {
  const blank = newFile(context, path);
  const { size, mode } = statFile(blank.real, path);
  requireEditable(size, path);
  const stored = readFileSync(blank.real);
  return isBinary(stored) ? { ...blank, stored, mode } : openFile(context, path);
}

/** Changes all of the patch's files, or none. */
export function applyPatch(context: FileContext, patch: string): ToolOutput {
  const drafts = new Drafts(context);
  const failures: string[] = [];
  for (const operation of parsePatch(patch)) {
    try {
      drafts.apply(operation);
    } catch (error) {
      failures.push(`${context.workspace.display(context.workspace.absolute(operation.path))}: ${messageOf(error)}`);
    }
  }
  if (failures.length) throw new Error(`No file was changed.\n${failures.slice(0, 5).join('\n')}`);
  return save(context, drafts.all);
}
