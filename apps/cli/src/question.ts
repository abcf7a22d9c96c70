import { fstatSync } from 'node:fs';

export const hasTerminal = (): boolean =>
  fstatSync(2).isCharacterDevice() && process.stderr.isTTY && process.stdin.isTTY;

export async function askLine(question: string): Promise<string> {
  const lines = (await import('node:readline/promises')).createInterface({
    input: process.stdin,
    output: process.stderr,
    terminal: false,
  });
  const closed = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
  const answer = await Promise.race([lines.question(question), closed]);
  lines.close();
  return answer.trim();
}
