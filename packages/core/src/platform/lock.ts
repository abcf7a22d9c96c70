import { closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { projectName } from '../base/paths.ts';
import { UsageError } from '../protocol/failure.ts';

const O_EXLOCK = 0x20;

/**
 * Claims a file for this process, and gives the function that releases it. The kernel holds the claim, so it ends
 * with the process however that ends: on Linux it is the name of a socket that accepts nothing, on macOS a file lock.
 */
export async function lockFile(path: string, ifTaken: string): Promise<() => void> {
  try {
    if (process.platform !== 'linux') {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      const fd = openSync(`${path}.lock`, constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK, 0o600);
      return () => closeSync(fd);
    }
    const server = createServer((socket) => socket.destroy()).unref();
    await new Promise((resolve, reject) =>
      server.on('error', reject).listen(`\0tarn-${process.getuid?.()}-${projectName(path)}`, () => resolve(true)),
    );
    return () => void server.close();
  } catch (error) {
    if (!['EADDRINUSE', 'EAGAIN'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    throw new UsageError(ifTaken, 'locked');
  }
}
