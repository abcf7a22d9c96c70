// The ports on which one job listens.
import type { JobPort } from '../../protocol/index.ts';
import type { Job } from '../shell/job.ts';
import { openPort } from './open-port.ts';
import type { SocketMaker } from './socket-maker.ts';
import type { Endpoint, Listener, SocketTable } from './socket-table.ts';
import { LOOPBACK_HOSTS } from './sockets.ts';

export class JobPorts {
  readonly #job: Job;
  readonly #table: SocketTable;
  /** Set if the job has a network of its own, from which its ports must be brought out. */
  readonly #maker: SocketMaker | undefined;
  /** For each listener in its network, by inode: whether it is the job's. Finding that out starts programs. */
  #isOwn = new Map<string, boolean>();
  #listeners: Listener[] = [];
  /** For each port that has been brought out, the function that closes it. */
  readonly #opened = new Map<number, () => void>();
  #countsSeen = '';

  constructor(job: Job, table: SocketTable, maker?: SocketMaker) {
    this.#job = job;
    this.#table = table;
    this.#maker = maker;
  }

  /** Where the job answers on the user's side. */
  get endpoints(): Endpoint[] {
    if (!this.#maker) return this.#listeners;
    return [...this.#opened.keys()].flatMap((port) => LOOPBACK_HOSTS.map((host) => ({ host, port })));
  }

  get ports(): JobPort[] {
    const numbers = [...new Set(this.#listeners.map(({ port }) => port))].sort((a, b) => a - b);
    return numbers.map((port) => ({ port, state: !this.#maker || this.#opened.has(port) ? 'open' : 'taken' }));
  }

  /** A quick look, which misses a socket that has taken another's place. */
  mayHaveChanged(): boolean {
    return JSON.stringify(this.#table.counts()) !== this.#countsSeen;
  }

  async update(): Promise<void> {
    this.#countsSeen = JSON.stringify(this.#table.counts());
    this.#listeners = this.#job.stopped ? [] : await this.#findListeners();
    const numbers = new Set(this.#listeners.map(({ port }) => port));
    for (const [port, close] of this.#opened) {
      if (numbers.has(port)) continue;
      close();
      this.#opened.delete(port);
    }
    for (const port of numbers) if (!this.#opened.has(port)) await this.#bringOut(port);
  }

  close(): void {
    for (const close of this.#opened.values()) close();
    this.#opened.clear();
    this.#listeners = [];
  }

  async #findListeners(): Promise<Listener[]> {
    const all = this.#table.listeners();
    if (all.some(({ inode }) => !this.#isOwn.has(inode))) {
      const sockets = await this.#job.process.sockets();
      this.#isOwn = new Map(all.map(({ inode }) => [inode, sockets.includes(inode)]));
    }
    return all.filter(({ inode }) => this.#isOwn.get(inode));
  }

  async #bringOut(port: number): Promise<void> {
    const maker = this.#maker;
    if (!maker) return;
    const close = await openPort(port, () => {
      // A server that restarts may come back at another address.
      const { host = '127.0.0.1' } = this.#listeners.find((listener) => listener.port === port) ?? {};
      return maker.connect({ host, port });
    });
    if (close) this.#opened.set(port, close);
  }
}
