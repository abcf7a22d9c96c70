import { once } from 'node:events';
import { closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname } from 'node:path';
import { projectName } from '../base/paths.ts';
import { UsageError } from '../protocol/failure.ts';

type Release = () => void;

/** macOS's flag for taking an exclusive lock as a file is opened. Node has no name for it. */
const O_EXLOCK = 0x20;

const socketName = (path: string) => `\0tarn-${process.getuid?.()}-${projectName(path)}`;

/** The claim is the abstract name of a socket that accepts nothing. Fails with EADDRINUSE if it is taken. */
async function lockOnLinux(path: string): Promise<Release> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(socketName(path)), 'listening');
  // A connection that cannot be accepted takes nothing from the claim.
  server.on('error', () => {});
  return () => void server.close();
}

/** The claim is a lock on a file beside this one. Fails with EAGAIN if it is taken. */
function lockOnMacOs(path: string): Release {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = openSync(`${path}.lock`, constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK, 0o600);
  return () => closeSync(file);
}

/** Claims a file for this process. The kernel holds the claim, so it ends with the process however that ends. */
export async function lockFile(path: string, ifTaken: string): Promise<Release> {
  try {
    return process.platform === 'linux' ? await lockOnLinux(path) : lockOnMacOs(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE' || code === 'EAGAIN') throw new UsageError(ifTaken, 'locked');
    throw error;
  }
}

/** Whether any process, this one included, has claimed the file. */
export async function isLocked(path: string): Promise<boolean> {
  try {
    if (process.platform !== 'linux') {
      const release = lockOnMacOs(path);
      release();
      return false;
    }
    const socket = connect(socketName(path));
    await once(socket, 'connect');
    socket.destroy();
    return true;
  } catch (error) {
    // On Linux this means that the holder is too busy to accept a connection.
    return (error as NodeJS.ErrnoException).code === 'EAGAIN';
  }
}
