import { spawn } from 'node:child_process';
import { clip } from '../../base/wording.ts';

export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  input?: string;
  signal: AbortSignal;
}

/**
 * Runs a program and hands `take` each record of its output, until that returns false. Gives its exit status and its
 * complaints, or undefined if it was stopped.
 */
export async function readRecords(
  { program, args, cwd, input, signal }: Launch,
  separator: '\0' | '\n',
  take: (record: Buffer) => boolean,
): Promise<{ status: number | null; errors: string } | undefined> {
  // These two lead to git's global ignore file.
  const env = { HOME: process.env.HOME, XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME };
  const child = spawn(program, args, { cwd, env, signal });
  // A program that has failed at once reads nothing, and its status says so.
  child.stdin.on('error', () => {}).end(input);
  let errors = '';
  child.stderr.on('data', (data) => {
    errors = clip(errors + data, 2000);
  });
  const ended = new Promise<number | null | Error>((resolve) => child.on('error', resolve).on('close', resolve));

  // Looking for a byte is several times as fast as looking for a text.
  const separatorByte = separator.charCodeAt(0);
  let unfinished: Buffer[] = [];
  for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(separatorByte); end >= 0; end = chunk.indexOf(separatorByte, start)) {
      const piece = chunk.subarray(start, end);
      const record = unfinished.length ? Buffer.concat([...unfinished, piece]) : piece;
      unfinished = [];
      start = end + 1;
      if (!take(record)) return void child.kill();
    }
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
  }
  const status = await ended;
  signal.throwIfAborted();
  if (status instanceof Error) throw status;
  return { status, errors };
}
