// For macOS. It has not been run there.
import { dirname } from 'node:path';
import { realPath } from '../../base/paths.ts';
import { type Mechanism, outerFirst, type View } from './plan.ts';

/** What ordinary programs look up. None of them starts a program outside the sandbox, or hands out a password. */
const SERVICES = [
  'com.apple.bsd.dirhelper',
  'com.apple.cfprefsd.agent',
  'com.apple.cfprefsd.daemon',
  'com.apple.FSEvents',
  'com.apple.logd',
  'com.apple.PowerManagement.control',
  'com.apple.system.logger',
  'com.apple.system.notification_center',
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.trustd.agent',
];
const NETWORK_SERVICES = [
  'com.apple.dnssd.service',
  'com.apple.networkd',
  'com.apple.SystemConfiguration.configd',
  'com.apple.SystemConfiguration.DNSConfiguration',
];

/** The user's temporary and cache folders. `mktemp` and the compilers use them whatever TMPDIR says. */
const USERS_TEMPORARY = '^/private/var/folders/[^/]+/[^/]+/[TC]/';

const lookUp = (names: string[]) => `(allow mach-lookup ${names.map((name) => `(global-name "${name}")`).join(' ')})`;
const under = (path: string) => `(subpath ${JSON.stringify(path)})`;

const BASICS = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork pseudo-tty sysctl-read ipc-posix-sem ipc-posix-shm file-read*)',
  '(allow user-preference-read)',
  // The default does not cover this one.
  '(deny process-info*)',
  '(allow signal process-info* (target same-sandbox))',
  // These would give away the environment of the user's other processes.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  lookUp(SERVICES),
  '(allow file-write* file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))',
  `(allow file-write* (regex #"${USERS_TEMPORARY}"))`,
  `(deny file-read-data file-write* (regex #"${USERS_TEMPORARY}tarn-"))`,
];
const LOOPBACK = [
  '(allow network-bind network-inbound (local ip "localhost:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
];
const WHOLE_NETWORK = [
  '(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))',
  '(allow system-socket)',
  lookUp(NETWORK_SERVICES),
];

/** Nothing can be shown in the place of a file here, so what would be replaced is denied. */
function rulesFor({ path, sight, source }: View): string[] {
  if (sight === 'writable') {
    return [
      `(allow file-read-data file-write* ${under(path)})`,
      `(deny file-write-unlink (literal ${JSON.stringify(path)}))`,
    ];
  }
  if (sight === 'read-only' && !source)
    return [`(allow file-read-data ${under(path)} ${under(realPath(path))})`, `(deny file-write* ${under(path)})`];
  return [`(deny file-read-data file-write* ${under(path)})`];
}

export const seatbelt: Mechanism = {
  name: 'Seatbelt',
  program: 'sandbox-exec',
  mounts: false,
  trial: ['-p', BASICS.join('\n'), '/bin/sh', '-c', ':'],
  lookingOnly: ['-p', BASICS.join('\n')],
  argumentsFor({ network, views, scratch }, folder) {
    // Of the rules that match, the last one counts.
    const ordered = outerFirst([
      ...views,
      { path: `${scratch}/tmp`, sight: 'writable' },
      { path: dirname(folder), sight: 'closed' },
      { path: folder, sight: 'writable' },
    ]);
    const profile = [
      ...BASICS,
      ...ordered.flatMap(rulesFor),
      `(allow network* ${under(`${scratch}/tmp`)})`,
      ...(network ? WHOLE_NETWORK : LOOPBACK),
    ];
    return ['-p', profile.join('\n')];
  },
};
