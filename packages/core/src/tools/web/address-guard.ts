import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { isPublic } from '../../exec/network/addresses.ts';
import { plainHost } from '../../protocol/rules.ts';
import { connectionError } from '../../providers/errors.ts';
import { proxyFor } from '../../providers/http.ts';

export type Resolver = (name: string) => Promise<string[]>;

const systemResolver: Resolver = async (name) => (await lookup(name, { all: true })).map(({ address }) => address);

/** The addresses to which the connection must be pinned. Undefined leaves an allowed name to the proxy. */
export async function checkedAddresses(url: URL, allowPrivate: string[] = [], resolve = systemResolver) {
  const name = plainHost(url.hostname);
  const allowed = allowPrivate.some((entry) => entry === '*' || [name, url.host].includes(plainHost(entry)));
  if (allowed && proxyFor(url.href)) return undefined;
  const addresses = isIP(name)
    ? [name]
    : await resolve(url.hostname).catch((error) => Promise.reject(connectionError(error, name)));
  const closed = allowed ? undefined : addresses.find((address) => !isPublic(address));
  if (!closed) return addresses;
  const what = closed === name ? `${name} is` : `${name} leads to ${closed}, which is`;
  throw new Error(`${what} not a public address. The user can allow it by adding "${name}" to web.allow_private.`);
}
