// The HTTP proxy through which commands reach other machines. It loads with the first connection.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import type { Server as HttpServer } from 'node:http';
import { connect, createServer, isIP, type Socket } from 'node:net';
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { messageOf } from '../../protocol/failure.ts';
import { formatHost, plainHost, THIS_MACHINE, unaliased } from '../../protocol/rules.ts';
import { lookupGiving, proxyFor } from '../../providers/http.ts';
import { isPublic, plainAddress } from './addresses.ts';
import type { Destination } from './guard.ts';
import { LOOPBACK_HOSTS, splice } from './sockets.ts';

export interface ProxyParts {
  /** Gives the reason if the client may not connect. */
  judge(destination: Destination, client: Socket): Promise<string | undefined>;
  /** Tells the model. Most programs hide what a proxy says to them. */
  tell(remark: string): void;
}

/** A name becomes part of a question and of a rule, where `*` or `)` would mean something. */
const HOST_NAME = /^[a-z\d_-]+(\.[a-z\d_-]+)*$/;
const LONGEST_HOST_NAME = 253;

/** The library knows this error by its name, which it takes from a class that the bundler renames. */
const answerWith = (text: string, status: number): Error =>
  Object.assign(new RequestError(`${text}\n`, status), { name: 'RequestError' });

function destinationOf(hostname: string, port: number): Destination {
  // The URL parser brings all spellings of an address, such as 0x7f.1, to one.
  const parsed = URL.canParse(`http://${hostname}`) ? plainHost(new URL(`http://${hostname}`).hostname) : '';
  const isName = HOST_NAME.test(parsed) && parsed.length <= LONGEST_HOST_NAME;
  if (!isName && !isIP(parsed)) throw answerWith('That is not the name of a host.', 400);
  const name = unaliased(isIP(parsed) ? plainAddress(parsed) : parsed);
  return { name, port, privateAddress: isIP(name) && !isPublic(name) ? name : undefined };
}

export class HttpProxy {
  readonly #parts: ProxyParts;
  readonly #server = new Server({ authRealm: 'Tarn', prepareRequestFunction: (request) => this.#route(request) });

  constructor(parts: ProxyParts) {
    this.#parts = parts;
    this.#server.on('tunnelConnectFailed', ({ customTag, response }) =>
      parts.tell(`The user's own proxy answered ${response.statusCode} to a connection to ${customTag}.`),
    );
  }

  accept(client: Socket): void {
    this.#server.server.emit('connection', client);
  }

  async #route({ request, hostname, port, isHttp }: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const client = request.socket;
    const destination = destinationOf(hostname, port);
    // A look-up would itself carry the name out, so it comes only after this.
    await this.#clear(destination, client);

    const target = formatHost(destination);
    const usersProxy = destination.name !== THIS_MACHINE && proxyFor(`${isHttp ? 'http' : 'https'}://${target}`);
    if (usersProxy) {
      // That proxy could read an oddly written address as another host than the one that was judged.
      request.url = isHttp ? new URL(request.url ?? '').href : target;
      return { upstreamProxyUrl: usersProxy, customTag: target };
    }

    const addresses = await this.#addressesOf(destination, client);
    // The library declares all of `dns.lookup`, and hands it on to Node, which needs only this form.
    if (isHttp) return { dnsLookup: lookupGiving(addresses) as PrepareRequestFunctionResult['dnsLookup'] };
    return { customConnectServer: await this.#tunnel(destination, addresses, client) };
  }

  async #clear(destination: Destination, client: Socket): Promise<void> {
    const refusal = await this.#parts.judge(destination, client);
    if (refusal) throw answerWith(refusal, 403);
    // A request that its sender has given up must not be sent, since it may have been made again.
    if (client.destroyed) throw answerWith('The client has gone.', 400);
  }

  async #addressesOf(destination: Destination, client: Socket): Promise<string[]> {
    const { name } = destination;
    if (name === THIS_MACHINE) return LOOPBACK_HOSTS;
    if (isIP(name)) return [name];
    const found = await lookup(name, { all: true }).catch((error) => this.#fail(destination, error));
    const addresses = found.map(({ address }) => address);
    for (const address of addresses) {
      if (!isPublic(address))
        await this.#clear({ ...destination, privateAddress: unaliased(plainAddress(address)) }, client);
    }
    return addresses;
  }

  /** The library's own tunnel would drop the client without a word if the host cannot be reached. */
  async #tunnel(destination: Destination, addresses: string[], client: Socket): Promise<HttpServer> {
    // Node calls `lookup` only for a name, and this machine has two addresses to try.
    const host = destination.name === THIS_MACHINE ? 'localhost' : destination.name;
    const remote = connect({ host, port: destination.port, lookup: lookupGiving(addresses), allowHalfOpen: true });
    client.once('close', () => remote.destroySoon());
    await once(remote, 'connect').catch((error) => this.#fail(destination, error));
    remote.on('error', () => client.destroy());
    // The library only hands it the client's socket, which any kind of server can take.
    return createServer(() => splice(client, remote)) as HttpServer;
  }

  #fail(destination: Destination, error: NodeJS.ErrnoException): never {
    const cause = error.code ?? messageOf(error);
    const text = `${formatHost(destination)} is allowed, but cannot be reached from the user's machine either (${cause}).`;
    this.#parts.tell(text);
    throw answerWith(text, 502);
  }
}
