import { closeSync, fstatSync, openSync } from 'node:fs';
import { ReadStream } from 'node:tty';

/** The keyboard is still there when stdin is a pipe, as in `git diff | tarn -p`. */
export function hasTerminal(): boolean {
  if (!fstatSync(2).isCharacterDevice() || !process.stderr.isTTY) return false;
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}

/** Gives an empty answer if the input ends, or `withdrawn` aborts. */
export async function askLine(question: string, withdrawn?: AbortSignal): Promise<string> {
  const input = new ReadStream(openSync('/dev/tty', 'r'));
  const { createInterface } = await import('node:readline/promises');
  const lines = createInterface({ input, output: process.stderr, terminal: false, signal: withdrawn });
  const closed = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
  const answer = await Promise.race([lines.question(question), closed]);
  input.destroy();
  return answer.trim();
}
