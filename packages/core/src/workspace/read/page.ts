import { clip, count } from '../../base/wording.ts';
import type { ToolOutput } from '../../protocol/index.ts';

/** The most that one call shows of a file. */
export const PAGE_CHARS = 50_000;

/** Which lines of a file to show. A PDF counts in pages instead, and a notebook in cells. */
export interface Page {
  first?: number;
  limit?: number;
  signal: AbortSignal;
}

/** A file that is read part by part. */
interface Document {
  shown: string;
  unit: 'page' | 'cell';
  total: number;
  /** Counts from 1. */
  textOf(part: number): string | Promise<string>;
}

/** As many whole parts as fit. */
export async function readParts(
  { shown, unit, total, textOf }: Document,
  { first = 1, limit = total, signal }: Page,
): Promise<{ output: ToolOutput; last: number; cut: boolean }> {
  if (first > Math.max(total, 1)) throw new Error(`${shown} has only ${count(total, unit)}; offset counts ${unit}s.`);
  const texts: string[] = [];
  let chars = 0;
  for (let part = first; part <= total && texts.length < limit; part++) {
    signal.throwIfAborted();
    const text = await textOf(part);
    if (texts.length && chars + text.length > PAGE_CHARS) break;
    texts.push(text);
    chars += text.length;
  }

  const last = first + texts.length - 1;
  const cut = chars > PAGE_CHARS;
  const lines = texts.map((text) => clip(text, PAGE_CHARS));
  if (cut) lines.push(`[This ${unit} was cut at ${PAGE_CHARS} characters. Use a shell command for the rest.]`);
  if (last < total) lines.push(`[This is up to ${unit} ${last} of ${total}. Continue with offset ${last + 1}.]`);
  return { output: { text: lines.join('\n') || `(no ${unit}s)`, headline: count(texts.length, unit) }, last, cut };
}
