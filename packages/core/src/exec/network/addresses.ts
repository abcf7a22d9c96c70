import ipaddr from 'ipaddr.js';

const GLOBAL = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');

export function isPublic(text: string): boolean {
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.range() === 'unicast';
  // A network without IPv4 reaches it through this prefix.
  if (address.match(NAT64)) return isPublic(address.toByteArray().slice(12).join('.'));
  return address.match(GLOBAL) && address.range() === 'unicast';
}

/** The usual spelling. An IPv4 address that is written as an IPv6 one comes back as IPv4. */
export const plainAddress = (text: string): string => ipaddr.process(text).toString();
