// Opens a port of a sandbox on the user's loopback.
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Endpoint, SocketTable } from './socket-table.ts';
import { LOOPBACK_HOSTS, listenOutside, serve, splice } from './sockets.ts';

/** While a port is open, an abstract socket of this name and the port's number tells other sessions whose it is. */
const LABEL = 'tarn-job-port-';
/** A machine without IPv6 gives one of these. */
const NO_SUCH_ADDRESS = ['EADDRNOTAVAIL', 'EAFNOSUPPORT'];

export function portsOpenedByTarn(table: SocketTable): number[] {
  const labels = table.unixNames().filter((name) => name.startsWith(`@${LABEL}`));
  return labels.map((name) => Number.parseInt(name.slice(LABEL.length + 1), 10));
}

/** Gives the function that closes it again, or undefined if the port is taken at either address of `localhost`. */
export async function openPort(port: number, connectInside: () => Promise<Socket>): Promise<(() => void) | undefined> {
  const closers: (() => void)[] = [];
  const close = () => {
    for (const closeOne of closers.toReversed()) closeOne();
  };
  const passIn = (visitor: Socket) =>
    connectInside().then(
      (inside) => splice(visitor, inside),
      () => visitor.destroy(),
    );
  const listenAt = async (endpoint: Endpoint) => {
    try {
      closers.push(serve(await listenOutside(endpoint), passIn));
    } catch (error) {
      if (!NO_SUCH_ADDRESS.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  };
  try {
    const label = createServer().listen(`\0${LABEL}${port}`);
    await once(label, 'listening');
    closers.push(serve(label, (socket) => socket.destroy()));
    for (const host of LOOPBACK_HOSTS) await listenAt({ host, port });
    return close;
  } catch {
    close();
    return undefined;
  }
}
