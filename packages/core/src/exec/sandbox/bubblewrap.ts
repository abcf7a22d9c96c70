import { chmodSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isUnder } from '../../base/paths.ts';
import { existing } from './existing.ts';
import { hides, type Mechanism, outerFirst, type View, viewOf } from './plan.ts';

const ISOLATION = [
  ...['--ro-bind', '/', '/'],
  ...['--dev', '/dev'],
  ...['--proc', '/proc'],
  ...['--unshare-pid', '--unshare-ipc', '--new-session', '--die-with-parent'],
];
/** Root keeps its power over files that it can reach, and loses the power to change mounts. */
const ROOTS_POWERS = ['CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_CHOWN'];

function identity(isInLayersNamespace: boolean): string[] {
  const uid = process.getuid?.();
  if (uid === 0) return ['--cap-drop', 'ALL', ...ROOTS_POWERS.flatMap((name) => ['--cap-add', name])];
  // The user is root in that namespace, and must be themselves again.
  const asUser = ['--unshare-user', '--uid', `${uid}`, '--gid', `${process.getgid?.()}`, '--cap-drop', 'ALL'];
  return isInLayersNamespace ? asUser : [];
}

export function trialArguments(isInLayersNamespace: boolean): string[] {
  return [...ISOLATION, ...identity(isInLayersNamespace), '--unshare-net', '/bin/sh', '-c', ':'];
}

/** A read-only mount does not stop a connection, so each socket that would still be in sight is covered. */
function coversForSockets(views: View[], scratch: string): View[] {
  const listed = readFileSync('/proc/net/unix', 'utf8').match(/(?<= )\/.*$/gm) ?? [];
  const isInSight = (path: string) => !hides(viewOf(views, path)) && !isUnder(path, scratch) && !isUnder(path, '/dev');
  return existing(listed)
    .filter((path) => isInSight(path) && statSync(path, { throwIfNoEntry: false })?.isSocket())
    .map((path) => ({ path, sight: 'read-only', source: '/dev/null' }));
}

/**
 * bubblewrap makes a mount point that is missing, and follows links on the way to it. Commands can leave links or
 * locked folders in their private ones, so that way is first made of plain, open folders.
 */
function clearWayTo(view: View, around: View): void {
  if (around.sight !== 'private' || !around.source) return;
  const isFile = view.sight !== 'closed' && !statSync(view.source ?? view.path).isDirectory();
  const target = join(around.source, relative(around.path, view.path));
  let path = around.source;
  for (const name of relative(around.path, view.path).split('/')) {
    if ((statSync(path).mode & 0o700) !== 0o700) chmodSync(path, 0o700);
    path = join(path, name);
    const mustBeFile = isFile && path === target;
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats && !(mustBeFile ? stats.isFile() : stats.isDirectory())) rmSync(path, { recursive: true });
    if (!mustBeFile) mkdirSync(path, { recursive: true });
    else if (!stats?.isFile()) writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  }
}

function mountFor({ path, sight, source = path }: View): string[] {
  if (sight === 'closed') return ['--tmpfs', path];
  // A stand-in is not mounted read-only, since the kernel would then not note that it has been read.
  return [sight === 'read-only' ? '--ro-bind' : '--bind', source, path];
}

export const bubblewrap: Mechanism = {
  name: 'bubblewrap',
  program: 'bwrap',
  mounts: true,
  trial: trialArguments(false),
  lookingOnly: [...ISOLATION, ...identity(false), '--unshare-net', '--setenv', 'TMPDIR', '/dev/shm'],
  argumentsFor(plan, folder) {
    // A mount covers what is already mounted under it, so the outer ones go first.
    const views = outerFirst([
      ...plan.views,
      { path: dirname(folder), sight: 'closed' },
      { path: folder, sight: 'writable' },
      ...coversForSockets(plan.views, plan.scratch),
    ]);
    const folders = views.filter(({ sight }) => sight !== 'stand-in');
    for (const view of views) clearWayTo(view, viewOf(folders, dirname(view.path)));
    return [
      ...ISOLATION,
      ...identity(Boolean(plan.entry)),
      ...(plan.network ? [] : ['--unshare-net']),
      ...views.flatMap(mountFor),
      ...views.flatMap(({ path, sight }) => (sight === 'closed' ? ['--remount-ro', path] : [])),
    ];
  },
};
