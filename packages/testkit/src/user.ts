// Root passes every permission check, so tests that run as root can also run Tarn as Debian's `nobody`.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

export type User = 'root' | 'unprivileged';

export interface Identity {
  uid: number;
  gid: number;
}

const NOBODY: Identity = { uid: 65534, gid: 65534 };
const testsRunAsRoot = process.getuid?.() === 0;

/** The users that this run can be, for `describe.each(USERS)`. Only root can be both. */
export const USERS: User[] = testsRunAsRoot ? ['root', 'unprivileged'] : ['unprivileged'];

/** Who to become in order to be that user. Undefined if the tests' own user will do. */
export function identityOf(user: User | undefined): Identity | undefined {
  if (user === 'root' && !testsRunAsRoot) throw new Error('These tests do not run as root. Take users from USERS.');
  return user === 'unprivileged' && testsRunAsRoot ? NOBODY : undefined;
}

const canRead = (identity: Identity, path: string): boolean =>
  spawnSync('/bin/sh', ['-c', 'test -r "$0"', path], { ...identity, cwd: '/' }).status === 0;

/** The path of a Node that this identity can run. One in root's home folder is copied into `folder`. */
export function reachableNode(identity: Identity, folder: string): string {
  if (canRead(identity, process.execPath)) return process.execPath;
  const copy = join(folder, 'node/node');
  cpSync(process.execPath, copy);
  return copy;
}

/** The path of a `bin/tarn.js` that this identity can run. One in root's home folder is copied into `folder`. */
export function reachableTarn(identity: Identity, bin: string, folder: string): string {
  if (canRead(identity, bin)) return bin;
  const repository = dirname(dirname(bin));
  for (const part of ['bin', 'dist', 'node_modules/@vscode', 'node_modules/node-pty']) {
    if (existsSync(join(repository, part))) cpSync(join(repository, part), join(folder, part), { recursive: true });
  }
  return join(folder, 'bin/tarn.js');
}
