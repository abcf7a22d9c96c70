import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { HIDDEN_KEY } from '../../base/redact.ts';
import type { FileContext } from '../file-context.ts';
import { type Encoding, encodingOf, endsLinesWithReturn, requireText } from '../read/encoding.ts';
import type { Knowledge } from '../seen-files.ts';
import type { Workspace } from '../workspace.ts';
import { BOM, digestOf, toBytes, toText } from './bytes.ts';
import { requireEditable, statFile } from './checks.ts';

/** A text file as it is before an edit. */
export interface OpenFile {
  /** As the model wrote it. */
  path: string;
  real: string;
  /** Missing if the file is new. */
  stored?: Buffer;
  mode?: number;
  encoding: Encoding;
  bom: string;
  /** If set, the body has a line feed in place of each carriage return. */
  bareReturns?: boolean;
  /** The bytes after the BOM, one per character. Those of UTF-16 are turned into UTF-8 first. */
  body: string;
  known: Knowledge;
}

function fromUtf16(stored: Buffer, encoding: Encoding, path: string): string {
  try {
    return toBytes(new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(stored));
  } catch {
    throw new Error(`${path} is damaged UTF-16, and an edit would lose part of it. Use a shell command with iconv.`);
  }
}

/** What to store so that the file has this body. */
export function encodeBody({ encoding, bom, bareReturns }: OpenFile, body: string): Buffer {
  const all = bom + (bareReturns ? body.replace(/\r?\n/g, '\r') : body);
  if (encoding === 'utf-8') return Buffer.from(all, 'latin1');
  const littleEndian = Buffer.from(toText(all), 'utf16le');
  return encoding === 'utf-16le' ? littleEndian : littleEndian.swap16();
}

export function openFile({ workspace, seen }: FileContext, path: string): OpenFile {
  const real = workspace.resolve(path);
  const { size, mode } = statFile(real, path);
  requireEditable(size, path);
  const stored = readFileSync(real);
  requireText(stored, path);
  const encoding = encodingOf(stored);
  const all = encoding === 'utf-8' ? stored.toString('latin1') : fromUtf16(stored, encoding, path);
  const bom = all.startsWith(BOM) ? BOM : '';
  const known = all ? seen.knowledgeOf(real, digestOf(stored)) : 'whole';
  const bareReturns = endsLinesWithReturn(all);
  const body = (bareReturns ? all.replaceAll('\r', '\n') : all).slice(bom.length);
  return { path, real, stored, mode, encoding, bom, bareReturns, body, known };
}

export function newFile({ workspace }: FileContext, path: string): OpenFile {
  return { path, real: workspace.resolve(path), encoding: 'utf-8', bom: '', body: '', known: 'whole' };
}

export function openOrCreate(context: FileContext, path: string): OpenFile {
  return existsSync(context.workspace.resolve(path)) ? openFile(context, path) : newFile(context, path);
}

export const isUnicode = ({ body }: OpenFile): boolean => isUtf8(Buffer.from(body, 'latin1'));

export function requireNoMarker({ redact }: Workspace, { path, body }: OpenFile, fromModel: string): void {
  if (!fromModel.includes(HIDDEN_KEY)) return;
  const holdsMarkerItself = body.includes(HIDDEN_KEY) && redact(body) === body;
  if (holdsMarkerItself) return;
  throw new Error(
    `${HIDDEN_KEY} stands for a key that is hidden from you, so it cannot be matched or written in ${path}. Edit only the other lines.`,
  );
}

/** Refuses text from the model that would damage the file. */
export function requireSafeToWrite(workspace: Workspace, file: OpenFile, incoming: string): void {
  requireNoMarker(workspace, file, incoming);
  if (/[^\0-\x7f]/.test(incoming) && !isUnicode(file)) {
    throw new Error(
      `${file.path} is not UTF-8, so only ASCII can be written into it safely. Use a shell command with iconv.`,
    );
  }
}

export function requireCurrent({ known, path }: OpenFile): void {
  if (known === 'outdated') throw new Error(`${path} has changed since you read it. Read it again first.`);
}

/** An overwrite must not lose anything that the agent has not seen. */
export function requireKnownWhole(file: OpenFile): void {
  const { known, path } = file;
  requireCurrent(file);
  if (known === 'none') throw new Error(`${path} exists and you have not read it. Read it before overwriting it.`);
  if (known === 'part')
    throw new Error(`You have seen only part of ${path}, and the rest would be lost. Read it all, or edit that part.`);
}
