// Judges a connection that a sandboxed command makes.
import type { Destination } from '../exec/network/guard.ts';
import { describeHost, formatHost, parseHost, withoutUsualPort } from '../protocol/rules.ts';
import { hostRestrictions } from './judge-name.ts';
import { matchesHost, type Rules } from './rules.ts';
import { type Objection, type Policy, readOnly } from './verdict.ts';

/** Package registries that serve their files from a second host, which an install would ask about a moment later. */
const SECOND_HOSTS = new Map([
  ['pypi.org', 'files.pythonhosted.org'],
  ['index.crates.io', 'static.crates.io'],
  ['proxy.golang.org', 'sum.golang.org'],
  ['plugins.gradle.org', 'plugins-artifacts.gradle.org'],
  ['rubygems.org', 'index.rubygems.org'],
]);

/**
 * Whoever owns a name can point it at the user's database or router. So a private address needs a rule for that
 * address, or for exactly that name and port. A rule for all hosts is neither.
 */
function allowsPrivate(rules: Rules, { name, port }: Destination, address: string): boolean {
  return rules.patterns('allow', 'host').some((pattern) => {
    const ruled = parseHost(pattern);
    if (ruled.name === name && ruled.port === port) return true;
    return ruled.name !== '*' && matchesHost(pattern, { name: address, port });
  });
}

export function describeDestination({ name, port, privateAddress }: Destination): string {
  if (!privateAddress) return describeHost(withoutUsualPort({ name, port }));
  const host = describeHost({ name, port });
  if (privateAddress === name) return host;
  return `${host}, whose address is private (${describeHost({ name: privateAddress })})`;
}

function missingRules({ rules }: Policy, destination: Destination): Objection[] {
  const { name, port, privateAddress } = destination;
  const reason = `it connects to ${describeDestination(destination)}`;
  if (privateAddress) {
    if (allowsPrivate(rules, destination, privateAddress)) return [];
    return [{ answer: 'ask', reason, rule: `host(${formatHost({ name, port })})` }];
  }
  if (rules.host('allow', destination)) return [];
  const objections: Objection[] = [{ answer: 'ask', reason, rule: `host(${name})` }];
  const second = SECOND_HOSTS.get(name);
  if (second && !rules.host('allow', { name: second, port }))
    objections.push({ answer: 'ask', reason: `that registry also uses ${second}`, rule: `host(${second})` });
  return objections;
}

/** In a `sealed` copy nothing of the user's may change, so their own servers are out of reach whatever the rules. */
export function judgeConnection(policy: Policy, destination: Destination, sealed: boolean): Objection[] {
  const { port, privateAddress } = destination;
  if (sealed && privateAddress)
    return [{ answer: 'deny', reason: 'it could change something outside the copy', remedy: '--mode full allows it' }];
  const restricted = [
    ...hostRestrictions(policy.rules, destination),
    ...(privateAddress ? hostRestrictions(policy.rules, { name: privateAddress, port }) : []),
  ];
  const missing = policy.mode === 'full' ? [] : missingRules(policy, destination);
  if (policy.mode === 'read-only' && missing.length) return [...restricted, readOnly('connections to new hosts')];
  return [...restricted, ...missing];
}
