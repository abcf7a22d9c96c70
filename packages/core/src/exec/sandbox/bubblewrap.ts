import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isUnder, realPath } from '../../base/paths.ts';
import type { Mechanism, Plan } from './plan.ts';

const ISOLATION = [
  '--ro-bind',
  '/',
  '/',
  '--dev',
  '/dev',
  '--proc',
  '/proc',
  '--unshare-pid',
  '--unshare-ipc',
  '--new-session',
  '--die-with-parent',
];
/** Root keeps its power over files that it can reach, and loses the power to change mounts. */
const ROOT = [
  '--cap-drop',
  'ALL',
  ...['DAC_OVERRIDE', 'FOWNER', 'CHOWN'].flatMap((name) => ['--cap-add', `CAP_${name}`]),
];
const base = () => [...ISOLATION, ...(process.getuid?.() === 0 ? ROOT : [])];

/** A read-only mount does not stop a connection, so each socket that would still be in sight is covered. */
function hostSockets({ kept, writable, hiddenFolders, scratch }: Plan): string[] {
  const listed = readFileSync('/proc/net/unix', 'utf8').match(/(?<= )\/.*$/gm) ?? [];
  const inSight = (path: string) =>
    ![...hiddenFolders, scratch, '/dev'].some((folder) => isUnder(path, folder)) &&
    (!/^\/(run|tmp|var\/tmp)\//.test(path) || [...kept, ...writable].some((folder) => isUnder(path, folder)));
  return [...new Set(listed.filter(existsSync).map(realPath))].filter(
    (path) => inSight(path) && statSync(path).isSocket(),
  );
}

export const bubblewrap: Mechanism = {
  name: 'bubblewrap',
  program: 'bwrap',
  replacesTmp: true,
  trial: [...base(), '--unshare-net', '/bin/sh', '-c', ':'],
  argumentsFor(plan, folder) {
    const { scratch } = plan;
    const mount = (how: string, paths: string[]) => paths.map((path) => [how, path, path]);
    const mounts = [
      ...['/tmp', '/var/tmp'].filter(existsSync).map((path) => ['--bind', `${scratch}/tmp`, realPath(path)]),
      ...(existsSync('/run') ? [['--tmpfs', '/run']] : []),
      ...mount('--ro-bind', [...plan.kept, scratch]),
      ...[...plan.hiddenFolders, dirname(folder)].map((path) => ['--tmpfs', path]),
      ...mount('--bind', [...plan.writable, folder]),
      ...mount('--ro-bind', plan.readOnly),
      ...plan.hiddenFiles.map(([path, standIn]) => ['--ro-bind', standIn, path]),
      ...hostSockets(plan).map((path) => ['--ro-bind', '/dev/null', path]),
    ];
    // A mount covers what is already mounted under it, so the outer ones go first.
    mounts.sort((a, b) => (a.at(-1)?.length ?? 0) - (b.at(-1)?.length ?? 0));
    const sealed = plan.hiddenFolders
      .filter((path) => !plan.writable.includes(path))
      .flatMap((path) => ['--remount-ro', path]);
    return [...base(), ...(plan.network ? [] : ['--unshare-net']), ...mounts.flat(), ...sealed];
  },
};
