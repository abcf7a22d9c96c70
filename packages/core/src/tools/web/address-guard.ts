import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { bareHost } from '../../base/addresses.ts';
import { connectionError } from '../../providers/errors.ts';
import { proxyFor } from '../../providers/http.ts';

export type Resolver = (name: string) => Promise<string[]>;

const systemResolver: Resolver = async (name) => (await lookup(name, { all: true })).map(({ address }) => address);
const GLOBAL = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');

export function isPublic(text: string): boolean {
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.range() === 'unicast';
  // A network without IPv4 reaches it through this prefix.
  if (address.match(NAT64)) return isPublic(address.toByteArray().slice(12).join('.'));
  return address.match(GLOBAL) && address.range() === 'unicast';
}

const plainName = (name: string) => bareHost(name.toLowerCase()).replace(/\.$/, '');

/** The addresses to which the connection must be pinned. Undefined leaves an allowed name to the proxy. */
export async function checkedAddresses(url: URL, allowPrivate: string[] = [], resolve = systemResolver) {
  const name = plainName(url.hostname);
  const allowed = allowPrivate.some((entry) => entry === '*' || [name, url.host].includes(plainName(entry)));
  if (allowed && proxyFor(url.href)) return undefined;
  const addresses = isIP(name)
    ? [name]
    : await resolve(url.hostname).catch((error) => Promise.reject(connectionError(error, name)));
  const closed = allowed ? undefined : addresses.find((address) => !isPublic(address));
  if (!closed) return addresses;
  const what = closed === name ? `${name} is` : `${name} leads to ${closed}, which is`;
  throw new Error(`${what} not a public address. The user can allow it by adding "${name}" to web.allow_private.`);
}
