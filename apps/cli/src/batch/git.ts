import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';

const LONGEST_MS = 1_800_000;

interface GitOptions {
  input?: string;
  /** Keeps git from taking a folder that is no repository for a part of one above it. */
  ignoreParents?: boolean;
}

/** Gives what git printed. Only for folders that no agent has touched, since it runs outside the sandbox. */
export async function git(cwd: string, args: string[], { input, ignoreParents }: GitOptions = {}): Promise<string> {
  const ceiling = ignoreParents ? { GIT_CEILING_DIRECTORIES: dirname(cwd) } : {};
  const env = { ...process.env, ...ceiling, GIT_TERMINAL_PROMPT: '0', GIT_DIR: undefined };
  const running = promisify(execFile)('git', args, { cwd, env, timeout: LONGEST_MS });
  // If git ends before it has read everything, its exit code says why.
  running.child.stdin?.on('error', () => {}).end(input);
  return (await running).stdout.trim();
}
