// A socket belongs for good to the network in which it was made. So a small program inside the sandbox makes the ones
// that Tarn needs there, hands them out over the supervisor's channel, and ends. No bytes pass through it.
import { Server, Socket } from 'node:net';
import * as z from 'zod';
import type { Supervisor } from '../shell/supervisor.ts';
import type { Endpoint } from './socket-table.ts';

/** Its title keeps a command's `pkill node` off it. A paused socket leaves a server's greeting unread. */
const PROGRAM = `
process.title = 'tarn-sockets';
const net = require('net');
process.on('message', ({ id, action, host, port }) => {
  if (action === 'quit') process.exit();
  const fail = ({ code }) => process.send({ id, code });
  if (action === 'listen') {
    const server = net.createServer().on('error', fail);
    server.listen({ host, port }, () => process.send({ id }, server, () => server.close()));
  } else {
    const socket = new net.Socket().pause().on('error', fail);
    socket.connect({ host, port }, () => process.send({ id }, socket));
  }
});`;

/** A browser opens connections in bursts, and starting the program for each would slow them. */
const LINGER_AFTER_CONNECTING_MS = 30_000;

const Reply = z.object({ id: z.number(), code: z.string().optional() });

interface Waiting {
  resolve(handle: unknown): void;
  reject(error: Error): void;
}

export class SocketMaker {
  readonly #supervisor: Supervisor;
  readonly #waiting = new Map<number, Waiting>();
  #lastId = 0;
  /** Resolves when the program has ended. Undefined while it does not run. */
  #running: Promise<void> | undefined;
  #isQuitting = false;
  #quitTimer: NodeJS.Timeout | undefined;

  constructor(supervisor: Supervisor) {
    this.#supervisor = supervisor;
    supervisor.onMessage((message, handle) => this.#receive(message, handle));
  }

  async listen(endpoint: Endpoint): Promise<Server> {
    const handle = await this.#request('listen', endpoint, 0);
    if (handle instanceof Server) return handle;
    throw new Error('The sandbox sent no server.');
  }

  async connect(endpoint: Endpoint): Promise<Socket> {
    const handle = await this.#request('connect', endpoint, LINGER_AFTER_CONNECTING_MS);
    if (handle instanceof Socket) return handle;
    throw new Error('The sandbox sent no socket.');
  }

  async #request(action: 'listen' | 'connect', { host, port }: Endpoint, lingerMs: number): Promise<unknown> {
    // Two of them would read from one channel.
    if (this.#isQuitting) await this.#running;
    clearTimeout(this.#quitTimer);
    this.#running ??= this.#run();
    const id = ++this.#lastId;
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.set(id, { resolve, reject });
        this.#supervisor.send({ id, action, host, port });
      });
    } finally {
      this.#waiting.delete(id);
      if (!this.#waiting.size && this.#running !== undefined) this.#quitAfter(lingerMs);
    }
  }

  async #run(): Promise<void> {
    await this.#supervisor.runOnChannel(PROGRAM);
    clearTimeout(this.#quitTimer);
    this.#running = undefined;
    this.#isQuitting = false;
    for (const { reject } of this.#waiting.values()) reject(new Error('Node ended or did not start in the sandbox'));
  }

  #quitAfter(ms: number): void {
    clearTimeout(this.#quitTimer);
    this.#quitTimer = setTimeout(() => {
      this.#isQuitting = true;
      this.#supervisor.send({ action: 'quit' });
    }, ms).unref();
  }

  #receive(message: unknown, handle: unknown): void {
    const reply = Reply.safeParse(message).data;
    const waiting = reply && this.#waiting.get(reply.id);
    if (reply?.code) waiting?.reject(Object.assign(new Error(reply.code), { code: reply.code }));
    else if (waiting) waiting.resolve(handle);
    // It answers a request that an earlier run of the program left unread.
    else if (handle instanceof Server) handle.close();
    else if (handle instanceof Socket) handle.destroy();
  }
}
