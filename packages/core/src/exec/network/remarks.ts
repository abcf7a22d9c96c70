// What the model and the user are told about the sandbox's network.
import type { JobPort } from '../../protocol/index.ts';
import { LOWEST_PORT } from './mirrors.ts';

const LIFT = 'run it again with needs: "network", which asks the user';
/** The kernel keeps no count of this failure, so only the output shows it. */
const PORT_IN_USE = /EADDRINUSE|BindException|\b(address|port)\b.{0,20} in use/i;
const PORT_NUMBER = /(?::|port\W{1,2}|-p ?|', )(\d+)\b/gi;
const BARE_LOCALHOST = /(localhost|127\.0\.0\.1)(\/|$)/m;
const PORTS_LISTED = 12;

export const BYPASSED_PROXY = `A program tried to reach the network without the proxy in $HTTPS_PROXY, which is the sandbox's only way out. If the task needs that connection, give the program the proxy, or ${LIFT}.`;

export const noProxy = (cause: string): string =>
  `The sandbox has no way out, since its proxy could not be set up (${cause}). If a command needs the network, ${LIFT}.`;

/** The ports that a command or its output speaks of. */
function portsNamedIn(text: string): number[] {
  const named = [...text.matchAll(PORT_NUMBER)].map(([, port]) => Number(port));
  return BARE_LOCALHOST.test(text) ? [...named, 80, 443] : named;
}

/** For a command whose connection to localhost was refused. The kernel does not say to which port. */
export function portsOutOfReach(command: string, output: string, unmirrored: number[]): string | undefined {
  const named = portsNamedIn(`${command}\n${output}`);
  const ports = unmirrored.filter((port) => named.includes(port));
  if (!ports.length) return undefined;
  return `Port ${ports.join(' and ')} of the user's machine is out of this sandbox's reach. If the task needs it, ${LIFT}.`;
}

export function describePort(job: number, { port, state }: JobPort): { forModel: string; forUser: string } {
  if (state === 'open') {
    return {
      forModel: `Job ${job} listens on localhost:${port}, which the user can open too.`,
      forUser: `Job ${job} listens on localhost:${port}.`,
    };
  }
  return {
    forModel: `Job ${job} listens on port ${port}, but that port is taken on the user's machine, so only commands reach the job. To show it to the user, use another port.`,
    forUser: `Job ${job} listens on port ${port}, but that port is taken on this machine, so you cannot reach the job.`,
  };
}

/** Undefined unless the output tells of a port in use that could be one of these. */
export function portsTaken(command: string, output: string, mirrored: number[]): string | undefined {
  if (!mirrored.length || !PORT_IN_USE.test(output)) return undefined;
  const numbers = `${command} ${output}`.match(/\d+/g)?.map(Number) ?? [];
  const named = mirrored.filter((port) => numbers.includes(port));
  if (named.length) return `Port ${named.join(' and ')} is taken by a program outside the sandbox.`;
  const namesAnother = portsNamedIn(output).some((port) => port >= LOWEST_PORT);
  if (namesAnother) return undefined;
  const listed = mirrored.toSorted((a, b) => a - b).slice(0, PORTS_LISTED);
  return `These ports are taken by programs outside the sandbox: ${listed.join(', ')}.`;
}
