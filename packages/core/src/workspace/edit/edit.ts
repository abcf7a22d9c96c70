// The edits that the tools offer on one file.
import { count } from '../../base/wording.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import type { FileContext } from '../file-context.ts';
import { endingAt, linesOf, toBytes, toText } from './bytes.ts';
import { editText } from './cells.ts';
import {
  isUnicode,
  type OpenFile,
  openFile,
  openOrCreate,
  requireCurrent,
  requireKnownWhole,
  requireNoMarker,
  requireSafeToWrite,
} from './open-file.ts';
import { replaceText, rewrite } from './replace.ts';
import { save } from './save.ts';

interface Replacement {
  /** If empty, `next` is the content of a new file. */
  old: string;
  next: string;
  all?: boolean;
}

/** The body of a file that is overwritten with `content`. Its line endings and BOM stay. */
export function overwritten(file: OpenFile, content: string): string {
  const next = toBytes(file.bom ? content.replace(/^\ufeff/, '') : content);
  const keepEndings = file.body.includes('\r\n') && !next.includes('\r');
  const kept = keepEndings ? rewrite(file.body, file.body, next, endingAt(file.body, 0)) : next;
  // Content that differs in nothing but its endings is written for the sake of them.
  return kept === file.body ? next : kept;
}

export function writeFile(context: FileContext, path: string, content: string): ToolOutput {
  const file = openOrCreate(context, path);
  requireSafeToWrite(context.workspace, file, content);
  requireKnownWhole(file);
  return save(context, [{ file, body: overwritten(file, content) }]);
}

function replaceOnce({ workspace }: FileContext, file: OpenFile, { old, next, all = false }: Replacement) {
  requireSafeToWrite(workspace, file, next);
  requireNoMarker(workspace, file, old);
  if (old === '') {
    if (file.body) throw new Error(`${file.path} exists already. Give the text to replace in it.`);
    return { text: toBytes(next), times: 1 };
  }
  if (old === next)
    throw new Error('old_str and new_str are the same, so nothing was changed. Put the corrected text in new_str.');
  return editText(file, (text) => replaceText(text, toBytes(old), toBytes(next), all));
}

/** Each replacement works on the text that the one before has left. */
export function replaceAllOrNone(context: FileContext, path: string, replacements: Replacement[]): ToolOutput {
  const file = replacements[0]?.old === '' ? openOrCreate(context, path) : openFile(context, path);
  const failures: string[] = [];
  let { body } = file;
  let times = 0;
  for (const [index, replacement] of replacements.entries()) {
    try {
      const replaced = replaceOnce(context, { ...file, body }, replacement);
      body = replaced.text;
      times += replaced.times;
    } catch (error) {
      if (replacements.length === 1) throw error;
      // The others are still tried, so that the model can mend them all in one step.
      failures.push(`Edit ${index + 1} of ${replacements.length}: ${messageOf(error)}`);
    }
  }
  if (failures.length) throw new Error(`None of the edits was made.\n${failures.slice(0, 5).join('\n')}`);
  const remark = times > 1 || replacements[0]?.all ? `, ${count(times, 'replacement')}` : '';
  return save(context, [{ file, body, remark }]);
}

export function replaceInFile(context: FileContext, path: string, old: string, next: string, all = false): ToolOutput {
  return replaceAllOrNone(context, path, [{ old, next, all }]);
}

export function createFile(context: FileContext, path: string, content: string): ToolOutput {
  return replaceInFile(context, path, '', content);
}

/** A file's text after its BOM. One that is not UTF-8 is read byte for byte, so that it can be written back. */
function decoded(file: OpenFile): { text: string; encode(text: string): string } {
  return isUnicode(file) ? { text: toText(file.body), encode: toBytes } : { text: file.body, encode: String };
}

export const readWhole = (context: FileContext, path: string): string => decoded(openFile(context, path)).text;

/** Saves what `change` makes of a file's text. `incoming` is whatever of that comes from the model. */
export function transformFile(
  context: FileContext,
  path: string,
  incoming: string,
  change: (text: string) => { text: string; remark: string },
): ToolOutput {
  const file = openFile(context, path);
  requireSafeToWrite(context.workspace, file, incoming);
  const { text, encode } = decoded(file);
  const changed = change(text);
  return save(context, [{ file, body: encode(changed.text), remark: changed.remark }]);
}

/** Inserts whole lines after line `after`; 0 is the top. */
export function insertLines(context: FileContext, path: string, after: number, text: string): ToolOutput {
  const file = openFile(context, path);
  requireSafeToWrite(context.workspace, file, text);
  requireCurrent(file);
  const lines = linesOf(file.body);
  if (after > lines.length) throw new Error(`${path} has only ${count(lines.length, 'line')}.`);
  const head = lines.slice(0, after).join('');
  const ending = endingAt(file.body, head.length - 1);
  const added = toBytes(text)
    .replace(/\r?\n$/, '')
    .replace(/\r?\n/g, ending);
  const placed = head === '' || head.endsWith('\n') ? added + ending : ending + added;
  return save(context, [{ file, body: head + placed + file.body.slice(head.length) }]);
}
