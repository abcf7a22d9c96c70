// What someone else did to a file between two steps is no part of what the steps add up to.
import { type NetChange, textOf } from '../checkpoints/account.ts';
import type { Store } from '../checkpoints/store/store.ts';
import type { Change, Version } from '../checkpoints/version.ts';
import { merge } from './merge.ts';

/** Undefined if an edit cannot be told apart from the steps' own. */
function textWith(edits: Change[], store: Store, start: Version | undefined): string | undefined {
  let text = textOf(store, start);
  for (const edit of edits) {
    const before = textOf(store, edit.before);
    const after = textOf(store, edit.after);
    if (text === undefined || before === undefined || after === undefined) return undefined;
    text = merge(before, text, after);
  }
  return text;
}

function modeWith(edits: Change[], start: number): number {
  let mode = start;
  for (const { before, after } of edits) {
    if (before?.type === 'file' && after?.type === 'file' && before.mode !== after.mode) mode = after.mode;
  }
  return mode;
}

/** Makes a change start from the file as it would be with the others' edits alone. Undefined if nothing is left of it. */
export function withoutOthersEdits(store: Store, change: NetChange, edits: Change[]): NetChange | undefined {
  if (!edits.length) return change;
  const { from, before, after } = change;
  const beforeText = textWith(edits, store, before);
  if (beforeText === undefined) return { ...change, mixed: true };
  if (before?.type !== 'file') return beforeText === textOf(store, before) ? change : { ...change, mixed: true };

  const mode = modeWith(edits, before.mode);
  const isEmpty = !from && after?.type === 'file' && after.mode === mode && textOf(store, after) === beforeText;
  return isEmpty ? undefined : { ...change, before: { ...before, mode }, beforeText };
}
