import { type Row, wrap } from './rows.ts';
import { DIM, GREEN, RED } from './style.ts';

const STYLES: Record<string, string> = { '+': GREEN, '-': RED, '\\': DIM };

/** Unified hunks, with each line's number. */
export function diffRows(diff: string, width: number, limit = Number.POSITIVE_INFINITY): Row[] {
  const lines: { number?: number; text: string }[] = [];
  let [before, after] = [0, 0];
  for (const text of diff.split('\n')) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [before, after] = [Number(header[1]), Number(header[2])];
    if (header && lines.length) lines.push({ text: '\\…' });
    else if (text[0] === '-') lines.push({ number: before++, text });
    else if (text[0] === '+') lines.push({ number: after++, text });
    else if (text[0] === ' ') lines.push({ number: [before++, after++][1], text });
    else if (text && !header) lines.push({ text });
  }
  const digits = String(Math.max(before, after)).length;
  return lines.slice(0, limit).flatMap(({ number = '', text }) => {
    const style = STYLES[text[0] ?? ''];
    const lead = {
      text: `  ${String(number).padStart(digits)} ${number === '' ? ' ' : text[0]} `,
      style: style ?? DIM,
    };
    return wrap({ text: text.slice(1), style }, width, { lead, hard: true });
  });
}
