// For macOS. It has not been run there.
import { dirname } from 'node:path';
import type { Mechanism } from './plan.ts';

const under = (paths: string[]) => paths.map((path) => `(subpath ${JSON.stringify(path)})`).join(' ');
const rule = (head: string, paths: string[]) => (paths.length ? `(${head} ${under(paths)})` : '');
/** What can start a program outside the sandbox, or hand out a password. */
const SERVICES = [
  'com.apple.coreservices.launchservicesd',
  'com.apple.coreservices.appleevents',
  'com.apple.SecurityServer',
  'com.apple.pasteboard.1',
];

export const seatbelt: Mechanism = {
  name: 'Seatbelt',
  program: 'sandbox-exec',
  replacesTmp: false,
  trial: ['-p', '(version 1) (allow default)', '/bin/sh', '-c', ':'],
  argumentsFor({ network, writable, readOnly, hiddenFolders, hiddenFiles, scratch, kept }, folder) {
    const hidden = [...hiddenFolders, dirname(folder), ...hiddenFiles.map(([path]) => path)];
    // Of the rules that match, the last one counts.
    const grants = [
      ...kept.map((path) => ({ path, text: rule('allow file-read-data', [path]) })),
      ...hidden.map((path) => ({ path, text: rule('deny file-read-data file-write*', [path]) })),
      ...[...writable, folder, `${scratch}/tmp`].map((path) => ({
        path,
        text: `${rule('allow file-read-data file-write*', [path])} (deny file-write-unlink (literal ${JSON.stringify(path)}))`,
      })),
      ...readOnly.map((path) => ({ path, text: rule('deny file-write*', [path]) })),
    ].sort((a, b) => a.path.length - b.path.length);
    const profile = [
      '(version 1) (allow default) (deny file-write* network* appleevent-send lsopen job-creation)',
      '(deny signal process-info*) (allow signal process-info* (target same-sandbox))',
      `(deny mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(' ')})`,
      '(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))',
      ...grants.map(({ text }) => text),
      rule('allow network*', [`${scratch}/tmp`]),
      network
        ? '(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))'
        : '(allow network-bind network-inbound (local ip "localhost:*")) (allow network-outbound (remote ip "localhost:*"))',
    ];
    return ['-p', profile.join('\n')];
  },
};
