import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { Durable, type Entry, Envelope, type EventOf } from '../protocol/events.ts';
import { UsageError } from '../protocol/failure.ts';
import { FORMAT_VERSION } from './format.ts';
import { fromFormat1 } from './migrate.ts';

export interface StoredSession {
  path: string;
  header: EventOf<'session'>;
  entries: Entry[];
  /** The numbers of the lines that could not be read. */
  damaged: number[];
  /** Whether the last line lacks its newline. */
  torn: boolean;
}

const NEWLINE = 0x0a;

function parseLine(line: string): unknown {
  try {
    // After a power cut, a file can hold NULs where a write never reached the disk.
    return JSON.parse(line.slice(line.lastIndexOf('\0') + 1));
  } catch {
    return undefined;
  }
}

const CompiledEnvelope = z.compile(Envelope);
const compiledEvents = new Map<unknown, z.ZodType>();

/** Compiled, a schema checks a long journal three times as fast. Compiling takes time too, so it is done on first use. */
function schemaOfEvent(type: unknown): z.ZodType | undefined {
  if (!compiledEvents.has(type)) {
    const schema = Durable.options.find(({ shape }) => z.validate(shape.type, type));
    if (schema) compiledEvents.set(type, z.compile(schema));
  }
  return compiledEvents.get(type);
}

function isEntry(value: unknown): value is Entry {
  const schema = schemaOfEvent(Object(value).type);
  return schema !== undefined && z.validate(schema, value) && z.validate(CompiledEnvelope, value);
}

/** Line by line, since a journal with many images can be longer than a string may be. */
function* linesIn(bytes: Buffer): Generator<string> {
  let start = 0;
  while (start < bytes.length) {
    const end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
    yield bytes.toString('utf8', start, end);
    start = end;
  }
}

/** Gives the entries in today's format, whichever they were written in. */
export function readJournal(path: string): StoredSession {
  const bytes = readFileSync(path);
  const entries: Entry[] = [];
  const damaged: number[] = [];
  let lineNumber = 0;
  for (const line of linesIn(bytes)) {
    lineNumber++;
    const [first] = entries;
    const isFormat1 = first?.type === 'session' && first.version === 1;
    const value = isFormat1 ? fromFormat1(parseLine(line)) : parseLine(line);
    if (!isEntry(value)) {
      if (line.trim()) damaged.push(lineNumber);
    } else if (value.id > (entries.at(-1)?.id ?? 0)) {
      entries.push(value);
    }
  }
  const header = entries[0];
  if (header?.type !== 'session') throw new UsageError(`${path} does not start with a session record.`);
  if (header.version > FORMAT_VERSION) {
    throw new UsageError(`${path} was written by a newer Tarn (format ${header.version}). Upgrade to open it.`);
  }
  return { path, header, entries, damaged, torn: bytes.at(-1) !== NEWLINE };
}
