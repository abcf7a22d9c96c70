// A trained model writes commands that nobody has read, and the peers have no sandbox. So each run gets namespaces of
// its own, in which it can write only to its scratch folder, and can reach only a socket there.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Project } from '@tarn/testkit';
import { FOLDER } from '../peers/isolation.ts';

/** Where the scratch folder appears. It is the same in every run, so that the same run sends the same prompts. */
const ROOT = '/scratch';
export const SOCKET_NAME = 'model.sock';
const MODEL_PORT = 9931;
export const MODEL_URL = `http://127.0.0.1:${MODEL_PORT}/v1`;

/** All that is in sight, read-only. The repository, with its reference solutions, is not. */
const VISIBLE = ['/usr', '/etc', '/bin', '/sbin', '/lib', '/lib64', FOLDER].filter((folder) => existsSync(folder));
const isVisible = (path: string) => VISIBLE.some((folder) => `${path}/`.startsWith(`${folder}/`));
const NODE_BIN = `${FOLDER}/node24/node_modules/.bin`;
export const PATH = [NODE_BIN, ...(process.env.PATH ?? '').split(':').filter(isVisible)].join(':');

const NOBODY = 65534;
const unprivileged = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

/** Runs inside: joins the model's port to the socket, then runs its arguments as a command. */
const RELAY = `
const net = require('node:net');
const { pipeline } = require('node:stream');
const [program, ...args] = process.argv.slice(1);
net
  .createServer((client) => pipeline(client, net.connect('${ROOT}/${SOCKET_NAME}'), client, () => {}))
  .listen(${MODEL_PORT}, '127.0.0.1', () => {
    const child = require('node:child_process').spawn(program, args, { stdio: 'inherit' });
    child.on('exit', (code) => process.exit(code ?? 1));
  });
`;

export interface JailedRun {
  /** Null if the signal ended it. */
  exitCode: number | null;
  output: string;
}

export async function runJailed(
  project: Project,
  command: string[],
  env: Record<string, string>,
  signal: AbortSignal,
): Promise<JailedRun> {
  if (unprivileged) execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, project.root]);
  const walls = [
    ['--unshare-all', '--die-with-parent', '--new-session'],
    ...VISIBLE.map((folder) => ['--ro-bind', folder, folder]),
    ['--dev', '/dev', '--proc', '/proc'],
    ['--bind', project.root, ROOT],
    ['--chdir', `${ROOT}/project`],
  ];
  // First, since the peers' folder may itself be under /tmp.
  const temporaryFolder = ['--bind', `${project.root}/tmp`, '/tmp'];
  const child = spawn('bwrap', [...temporaryFolder, ...walls.flat(), 'node', '-e', RELAY, '--', ...command], {
    ...unprivileged,
    env: { PATH, HOME: `${ROOT}/home`, SHELL: '/bin/bash', LANG: 'C.UTF-8', DO_NOT_TRACK: '1', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  signal.addEventListener('abort', () => child.kill('SIGKILL'));
  const [stdout, stderr, [exitCode]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { exitCode, output: stderr + stdout };
}
