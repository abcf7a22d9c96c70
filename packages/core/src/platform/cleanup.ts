import { spawn } from 'node:child_process';

/** Where Linux, macOS and NixOS keep `rm` and `sleep`. The user's PATH could lead into the workspace. */
const SYSTEM_PATH = '/usr/bin:/bin:/run/current-system/sw/bin';

export interface Cleanup {
  /** Runs the script now, without waiting for Tarn to end. */
  begin(): void;
  done: Promise<unknown>;
}

/**
 * Arranges for a shell script to run once, at the latest when Tarn ends, even by `kill -9`. macOS has no signal for the
 * death of a parent, so the shell waits for its stdin to close. The script gets `argument` as `$1`.
 */
export function scheduleCleanup(script: string, argument: string): Cleanup {
  const shell = spawn('/bin/sh', ['-c', `read _\n${script}`, 'tarn-cleanup', argument], {
    cwd: '/',
    env: { PATH: SYSTEM_PATH },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  return {
    begin: () => void shell.stdin.destroy(),
    done: new Promise((resolve) => shell.on('exit', resolve).on('error', resolve)),
  };
}
