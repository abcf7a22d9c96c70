// A program that connects to localhost uses no proxy. So each port on which the user's machine listens has a mirror: a
// listener at the same address inside the sandbox, whose connections are judged and then passed on.
import { connect, type Socket } from 'node:net';
import { within } from '../../base/within.ts';
import type { SocketMaker } from './socket-maker.ts';
import { type Endpoint, keyOf } from './socket-table.ts';
import { serve, splice } from './sockets.ts';

/** No process in the sandbox has the right to listen below this port. */
export const LOWEST_PORT = 1024;
/** How long a refused client gets to send its request. */
const REQUEST_MS = 250;

/** Gives the reason if the client may not connect. */
type Judge = (endpoint: Endpoint, client: Socket) => Promise<string | undefined>;

interface Mirror extends Endpoint {
  close(): void;
}

/** An installer retries a broken connection for a minute, but gives up at once on this answer. */
async function refuse(client: Socket, reason: string): Promise<void> {
  const hasSpoken = await within(REQUEST_MS, new Promise((resolve) => client.once('data', resolve)));
  if (client.destroyed) return;
  if (!hasSpoken) return void client.resetAndDestroy();
  const body = `${reason}\n`;
  const headers = ['Connection: close', 'Content-Type: text/plain', `Content-Length: ${Buffer.byteLength(body)}`];
  client.end(['HTTP/1.1 403 Forbidden', ...headers, '', body].join('\r\n'));
}

export class Mirrors {
  readonly #maker: SocketMaker;
  readonly #judge: Judge;
  readonly #mirrors = new Map<string, Mirror>();
  #updating: Promise<void> = Promise.resolve();

  constructor(maker: SocketMaker, judge: Judge) {
    this.#maker = maker;
    this.#judge = judge;
  }

  get ports(): number[] {
    return [...new Set([...this.#mirrors.values()].map(({ port }) => port))];
  }

  /** Makes these the only ones. `listeningInside` gives the sandbox's own listeners. */
  update(wanted: Endpoint[], listeningInside: () => Endpoint[]): Promise<void> {
    this.#updating = this.#updating.then(() => this.#update(wanted, listeningInside));
    return this.#updating;
  }

  async #update(wanted: Endpoint[], listeningInside: () => Endpoint[]): Promise<void> {
    const byKey = new Map(wanted.map((endpoint) => [keyOf(endpoint), endpoint]));
    for (const [key, mirror] of this.#mirrors) {
      if (byKey.has(key)) continue;
      mirror.close();
      this.#mirrors.delete(key);
    }
    const missing = [...byKey.values()].filter((endpoint) => !this.#mirrors.has(keyOf(endpoint)));
    if (!missing.length) return;
    // A port that the sandbox's own program has is its own at every address, or `localhost` would mean two things.
    const mirrored = this.ports;
    const ownPorts = listeningInside().flatMap(({ port }) => (mirrored.includes(port) ? [] : port));
    await Promise.all(missing.filter(({ port }) => !ownPorts.includes(port)).map((endpoint) => this.#open(endpoint)));
  }

  async #open({ host, port }: Endpoint): Promise<void> {
    const endpoint = { host, port };
    const server = await this.#maker.listen(endpoint).catch(() => undefined);
    if (!server) return;
    const close = serve(server, (client) => void this.#passOn(endpoint, client));
    this.#mirrors.set(keyOf(endpoint), { ...endpoint, close });
  }

  async #passOn(endpoint: Endpoint, client: Socket): Promise<void> {
    const refusal = await this.#judge(endpoint, client);
    if (refusal) await refuse(client, refusal);
    else if (!client.destroyed) splice(client, connect(endpoint));
  }
}
