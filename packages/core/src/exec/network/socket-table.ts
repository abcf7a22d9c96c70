// What Linux's /proc says of the sockets of one network. Where there is no /proc, it knows of none.
import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';

/** An address of the loopback, and a port. */
export interface Endpoint {
  host: string;
  port: number;
}

export interface Listener extends Endpoint {
  /** Names the socket among a process's open files. */
  inode: string;
}

interface Row {
  hexAddress: string;
  port: number;
  isListening: boolean;
  inode: string;
}

/** How often something has failed since the network was made. */
export interface Failures {
  /** Attempts to reach an address that has no route, or a name server that is not there. */
  unroutable: number;
  /** Connections to a port on which nothing listens. */
  refused: number;
}

const LISTENING = '0A';
const IPV4_IN_IPV6 = '0000000000000000FFFF0000';
/** The loopback addresses at which a socket answers, by the kernel's spelling of the address that it is bound to. */
const HOSTS_BY_BOUND_ADDRESS: Record<string, string[]> = {
  '00000000': ['127.0.0.1'],
  '00000000000000000000000000000000': ['127.0.0.1', '::1'],
  '00000000000000000000000001000000': ['::1'],
};

export const keyOf = ({ host, port }: Endpoint): string => `${host} ${port}`;

function loopbackHosts(hexAddress: string): string[] {
  const hex = hexAddress.replace(IPV4_IN_IPV6, '');
  const dotted = [...Buffer.from(hex, 'hex').reverse()].join('.');
  return HOSTS_BY_BOUND_ADDRESS[hex] ?? (hex.length === 8 && dotted.startsWith('127.') ? [dotted] : []);
}

function parseRow(line: string): Row {
  const [, local = '', , state, , , , , , inode = ''] = line.trim().split(/ +/);
  const [hexAddress = '', hexPort = ''] = local.split(':');
  return { hexAddress, port: Number.parseInt(hexPort, 16), isListening: state === LISTENING, inode };
}

/** Empty if the file is not there, as when its process has ended. */
function textOf(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}

/** The kernel searches a large table for each next row, so a reader that stops early saves milliseconds. */
function* rowsOf(path: string): Generator<Row> {
  const buffer = Buffer.alloc(128);
  let file: number | undefined;
  let unfinished = '';
  try {
    file = openSync(path, 'r');
    for (let length = readSync(file, buffer); length; length = readSync(file, buffer)) {
      const lines = (unfinished + buffer.toString('latin1', 0, length)).split('\n');
      unfinished = lines.pop() ?? '';
      yield* lines.filter((line) => line.includes(':')).map(parseRow);
    }
  } catch {
    // There is no such table, or its process has ended.
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export class SocketTable {
  readonly #folder: string;

  /** Of the network in which that process lives. */
  constructor(pid: number | 'self' = 'self') {
    this.#folder = `/proc/${pid}/net`;
  }

  /** Of the first descendant of `ancestor` that was started with exactly these arguments. */
  static ofProcess(ancestor: number, commandLine: string[]): SocketTable | undefined {
    const wanted = Buffer.from(`${commandLine.join('\0')}\0`).toString('latin1');
    const all = readdirSync('/proc')
      .map(Number)
      .filter(Boolean)
      .sort((a, b) => a - b);
    // Ids rise from the ancestor's, and start again from the bottom when they run out.
    const inOrderOfBirth = [...all.filter((pid) => pid >= ancestor), ...all.filter((pid) => pid < ancestor)];
    const found = inOrderOfBirth.find((pid) => textOf(`/proc/${pid}/cmdline`) === wanted);
    return found ? new SocketTable(found) : undefined;
  }

  /** How many TCP sockets are open, over IPv4 and over IPv6. This is far cheaper than a list of them. */
  counts(): { tcp: number; tcp6: number } {
    const count = (file: string) => Number(/^TCP6?: inuse (\d+)/m.exec(textOf(`${this.#folder}/${file}`))?.[1] ?? 0);
    return { tcp: count('sockstat'), tcp6: count('sockstat6') };
  }

  /** One for each loopback address at which a socket answers. */
  listeners(): Listener[] {
    const found: Listener[] = [];
    for (const path of this.#tablesInUse()) {
      for (const { hexAddress, port, inode, isListening } of rowsOf(path)) {
        // The kernel lists those that listen first.
        if (!isListening) break;
        found.push(...loopbackHosts(hexAddress).map((host) => ({ host, port, inode })));
      }
    }
    return found;
  }

  /** The inode of the socket that has connected from this port. */
  clientAt(port: number | undefined): string | undefined {
    for (const path of this.#tablesInUse()) {
      for (const row of rowsOf(path)) if (row.port === port && !row.isListening && row.inode !== '0') return row.inode;
    }
    return undefined;
  }

  /** The names of the Unix sockets. An abstract one starts with `@`. */
  unixNames(): string[] {
    return textOf(`${this.#folder}/unix`).match(/(?<= )[@/]\S+$/gm) ?? [];
  }

  failures(): Failures {
    const lines = textOf(`${this.#folder}/snmp`).split('\n');
    // Each protocol has a line of names, and under it a line of values.
    const counter = (protocol: string, name: string) => {
      const [names = [], values = []] = lines
        .filter((line) => line.startsWith(protocol))
        .map((line) => line.split(' '));
      return Number(values[names.indexOf(name)] ?? 0);
    };
    return {
      unroutable: counter('Ip:', 'OutNoRoutes') + counter('Udp:', 'NoPorts'),
      refused: counter('Tcp:', 'AttemptFails'),
    };
  }

  #tablesInUse(): string[] {
    return Object.entries(this.counts()).flatMap(([name, count]) => (count ? `${this.#folder}/${name}` : []));
  }
}
