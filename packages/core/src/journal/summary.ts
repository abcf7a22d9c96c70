// What a list of sessions shows. Only the start of a journal is read, so that a long one costs no more than a short one.
import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { oneLine } from '../base/wording.ts';
import type { EventOf, SessionSummary } from '../protocol/index.ts';

const START_BYTES = 2 ** 17;
/** The start of the first prompt, as a piece of JSON that ends in no half escape. Its line may be cut short. */
const FIRST_PROMPT = /"origin":"prompt","text":"((?:[^"\\\0-\x1f]|\\["\\nrt]){0,1000})/;

/** A session's name is in a file beside its journal, so that it can be changed while another process writes there. */
export const titleFile = (path: string): string => path.replace(/\.jsonl$/, '.title');

function readStart(path: string): string {
  const buffer = Buffer.allocUnsafe(START_BYTES);
  const file = openSync(path, 'r');
  try {
    return buffer.toString('utf8', 0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}

/** Empty if the first line is damaged. Opening the session then says so. */
function headerIn(start: string): Partial<EventOf<'session'>> {
  try {
    return Object(JSON.parse(start.slice(0, start.indexOf('\n'))));
  } catch {
    return {};
  }
}

export function summarize(path: string): SessionSummary {
  const start = readStart(path);
  const { cwd = '', origin, attempt } = headerIn(start);
  const name = existsSync(titleFile(path)) ? readFileSync(titleFile(path), 'utf8') : '';
  const firstPrompt: string = JSON.parse(`"${FIRST_PROMPT.exec(start)?.[1] ?? ''}"`);
  return {
    sessionId: basename(path, '.jsonl'),
    cwd,
    path,
    title: name || oneLine(firstPrompt, 200),
    time: statSync(path).mtimeMs,
    aside: Boolean(origin ?? attempt),
    attempt,
  };
}
