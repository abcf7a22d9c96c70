// Small things that are done with sockets on both sides of the sandbox.
import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import type { Endpoint } from './socket-table.ts';

/** What `localhost` can mean. */
export const LOOPBACK_HOSTS = ['127.0.0.1', '::1'];

const ignore = () => {};

/** Passes each one's bytes, and its end, to the other. If one fails, both close. */
export function splice(a: Socket, b: Socket): void {
  if (a.destroyed || b.destroyed) {
    a.destroy();
    b.destroy();
    return;
  }
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.allowHalfOpen = true;
    from.setNoDelay();
    from.on('error', () => to.destroy());
    from.on('close', () => to.destroySoon());
    from.pipe(to);
  }
}

/** Listens on Tarn's own side of the sandbox. */
export async function listenOutside(endpoint: Endpoint): Promise<Server> {
  const server = createServer().listen(endpoint);
  await once(server, 'listening');
  return server;
}

/** Hands a server's connections to `onSocket`. Gives the function that closes the server and all of them. */
export function serve(server: Server, onSocket: (socket: Socket) => void): () => void {
  const open = new Set<Socket>();
  server.on('error', ignore).on('connection', (socket) => {
    // A client may end its side while it still waits for the answer.
    socket.allowHalfOpen = true;
    open.add(socket);
    socket.on('error', ignore).on('close', () => open.delete(socket));
    onSocket(socket);
  });
  return () => {
    server.close();
    for (const socket of open) socket.destroy();
  };
}
