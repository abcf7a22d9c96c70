import { fstatSync } from 'node:fs';
import { UsageError } from '@tarn/core';
import { say } from './streams.ts';

const WAIT_MS = 2000;
const LIMIT_MB = 10;

function readStdin(waitsForEver: boolean): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const giveUp = () => {
      say(
        `Nothing came on stdin in ${WAIT_MS / 1000} s, so Tarn goes on without it. Pass --stdin to wait, or < /dev/null.`,
      );
      process.stdin.destroy();
      resolve('');
    };
    const timer = waitsForEver ? undefined : setTimeout(giveUp, WAIT_MS);
    process.stdin.on('error', reject).on('data', (chunk: Buffer) => {
      clearTimeout(timer);
      chunks.push(chunk);
      size += chunk.length;
      if (size > LIMIT_MB * 2 ** 20)
        process.stdin.destroy(new UsageError(`stdin is over the limit of ${LIMIT_MB} MB.`));
      if (chunk.includes(0)) process.stdin.destroy(new UsageError('stdin is binary or UTF-16. Pipe in UTF-8 text.'));
    });
    process.stdin.on('end', () => {
      clearTimeout(timer);
      resolve(new TextDecoder().decode(Buffer.concat(chunks)));
    });
  });
}

/** The prompt, followed by whatever is piped in. */
export async function withStdin(typed: string, wait = false): Promise<string> {
  const prompt = typed.trim();
  const isTerminalOrNull = fstatSync(0).isCharacterDevice();
  const piped = isTerminalOrNull ? '' : await readStdin(wait || !prompt);
  const whole = [prompt, piped.trimEnd()].filter(Boolean).join('\n\n');
  if (!whole) throw new UsageError('There is no prompt. Give one as an argument or on stdin.');
  return whole;
}
