// The parts of a permission rule, and how a rule is put to people.
import { RULE } from './names.ts';

export interface HostPattern {
  name: string;
  /** Undefined stands for every port. */
  port?: number;
}

/** The one name under which a command's connections to this machine's loopback are judged. */
export const THIS_MACHINE = '127.0.0.1';

const ALIASES_OF_THIS_MACHINE = /^((.+\.)?localhost|0\.0\.0\.0|::1?)$/;

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 };

const GRANTS: Record<string, string> = {
  network: 'with the whole network',
  secrets: "with the project's secret files",
  unsandboxed: 'outside the sandbox',
};

/** A name in lower case, without brackets or a closing dot. */
export const plainHost = (name: string): string => name.toLowerCase().replace(/^\[|\]$|\.$/g, '');

/** Takes a plain name. */
export const unaliased = (name: string): string => (ALIASES_OF_THIS_MACHINE.test(name) ? THIS_MACHINE : name);

/** Reads `NAME` or `NAME:PORT`. An IPv6 address needs brackets before a port. */
export function parseHost(pattern: string): HostPattern {
  const [, name, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(pattern) ?? [];
  return name ? { name: plainHost(name), port: Number(port) } : { name: plainHost(pattern) };
}

export function hostOfUrl({ hostname, port, protocol }: URL): HostPattern {
  return { name: hostname, port: port ? Number(port) : DEFAULT_PORTS[protocol] };
}

/** Nobody needs to be told that a site on the web is at port 443. On this machine, the port is what tells servers apart. */
export function withoutUsualPort({ name, port }: HostPattern): HostPattern {
  const isUsual = name !== THIS_MACHINE && Object.values(DEFAULT_PORTS).some((usual) => usual === port);
  return isUsual ? { name } : { name, port };
}

export function formatHost({ name, port }: HostPattern): string {
  if (port === undefined) return name;
  return name.includes(':') ? `[${name}]:${port}` : `${name}:${port}`;
}

export function describeHost({ name, port }: HostPattern): string {
  if (unaliased(name) !== THIS_MACHINE) return formatHost({ name, port });
  return port === undefined ? 'this machine' : `port ${port} of this machine`;
}

/** Reads `WHAT` or `WHAT: COMMAND`. */
export function parseNeed(pattern: string): { need: string; command?: string } {
  const [, need = pattern, command] = /^(\S+?)\s*:\s*(.+)$/s.exec(pattern) ?? [];
  return { need: need.toLowerCase(), command };
}

/** What a rule is about, in words that can follow "allow". */
export function describeRule(rule: string): string {
  const [, kind = '', pattern = ''] = RULE.exec(rule) ?? [];
  const place = pattern === '.' ? 'the workspace' : pattern;
  switch (kind.toLowerCase()) {
    case 'run':
      return `"${pattern}" commands`;
    case 'read':
      return `reading ${place}`;
    case 'write':
      return `changes to ${place}`;
    case 'regenerated':
      return `changes without undo to ${place}, which is regenerated,`;
    case 'host':
      return `connections to ${describeHost(parseHost(pattern))}`;
    case 'needs': {
      const { need, command } = parseNeed(pattern);
      return `running ${command ? `"${command}"` : 'commands'} ${GRANTS[need] ?? 'with more rights'}`;
    }
    default:
      return `the tool ${pattern}`;
  }
}
