import { printable } from '@tarn/core';

const used = new Set<NodeJS.WriteStream>();
const closing = new AbortController();

/** Aborts when stdout's reader has gone, as `head` does. */
export const stdoutClosed = closing.signal;

/** Node sets a stream up when it is first named, which takes a few milliseconds, so this is done only to write. */
export function write(name: 'stdout' | 'stderr', text: string): void {
  const stream = process[name];
  if (!used.has(stream)) {
    used.add(stream);
    stream.on('error', () => {
      if (name === 'stdout') closing.abort();
    });
  }
  stream.write(text);
}

export const print = (text: string): void => write('stdout', `${printable(text)}\n`);

/** JSON escapes the C0 controls, but leaves these, on which terminals and line splitters also act. */
const OTHER_CONTROLS = /[\x7f-\x9f\u2028\u2029]/g;
const STYLES = { dim: 2, red: 31, cyan: 36 };

const jsonEscapeOf = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** JSON that is safe to show in a terminal, with a newline at its end. */
export function jsonText(value: unknown, indent = 0): string {
  return `${JSON.stringify(value, null, indent).replace(OTHER_CONTROLS, jsonEscapeOf)}\n`;
}

export const printJson = (value: unknown): void => write('stdout', jsonText(value));

/** Progress and diagnostics. */
export function say(text: string, style?: keyof typeof STYLES): void {
  const line = printable(text);
  const isStyled = style && process.stderr.isTTY && !process.env.NO_COLOR;
  write('stderr', isStyled ? `\x1b[${STYLES[style]}m${line}\x1b[0m\n` : `${line}\n`);
}

/** Exiting sooner would cut off what a slow reader has not yet taken. */
export const flushed = (): Promise<unknown> =>
  Promise.all([...used].map((stream) => new Promise((resolve) => stream.write('', resolve))));
