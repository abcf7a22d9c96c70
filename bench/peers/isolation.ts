// The agents run in a network and a process namespace of their own: they reach only the scripted model, and every
// process in sight is theirs or the benchmark's.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONTENDERS } from './agents.ts';

export const FOLDER = resolve(process.env.PEERS_DIR ?? `${tmpdir()}/tarn-peers-${process.getuid?.()}`);
/** Some peers need a newer Node than Tarn does, so all get the same one. */
export const PATH = `${FOLDER}/node24/node_modules/.bin:/usr/bin:/bin:/usr/sbin:/sbin`;
export const isIsolated = process.ppid === 1 && Boolean(process.env.PEERS_ISOLATED);

const npm = (...args: string[]) => execFileSync('npm', [...args, '--silent'], { encoding: 'utf8' }).trim();

function sourceOf(name: string): string {
  if (name === 'tarn') return `${FOLDER}/${npm('pack', '--pack-destination', FOLDER)}`;
  if (name === 'node24') return 'node@24';
  // Without the tag, npm takes the last version that supports the Node it runs on, which can be far behind.
  return `${CONTENDERS[name]?.package}@latest`;
}

/** Tarn is packed and installed anew, as a user would get it. A peer is kept from an earlier run. */
export function install(names: string[]): void {
  // Others may read it, since a run that root starts goes on as an unprivileged user.
  mkdirSync(FOLDER, { recursive: true, mode: 0o755 });
  if (names.includes('tarn')) rmSync(`${FOLDER}/tarn`, { recursive: true, force: true });
  for (const name of ['node24', ...names].filter((each) => !existsSync(`${FOLDER}/${each}/node_modules`))) {
    console.error(`Installing ${name} in ${FOLDER}`);
    npm('install', '--prefix', `${FOLDER}/${name}`, sourceOf(name));
  }
}

export function installedVersion(name: string): string {
  const manifest = `${FOLDER}/${name}/node_modules/${CONTENDERS[name]?.package}/package.json`;
  return JSON.parse(readFileSync(manifest, 'utf8')).version;
}

/** Runs this program again inside, with an empty environment, under a shell that reaps orphans. */
export function runIsolated(): number {
  const namespaces = [
    '--net',
    '--pid',
    '--kill-child',
    '--mount-proc',
    ...(process.getuid?.() ? ['--map-root-user'] : []),
  ];
  const init = ['bash', '-c', 'ip link set lo up && "$@"; exit $?', 'init'];
  const env = { PATH, PEERS_DIR: FOLDER, PEERS_ISOLATED: '1' };
  return spawnSync('unshare', [...namespaces, ...init, ...process.argv], { env, stdio: 'inherit' }).status ?? 1;
}

/** The fields of /proc/PID/stat, as proc(5) numbers them. The ticks are the process's own and its ended children's. */
const FIELD = { afterState: 4, flags: 9, cpuTicks: [14, 15, 16, 17], residentPages: 24 };
const TICK_MS = 10;
const PAGES_IN_MB = 256;
/** Until it has started its own program, a forked child's memory is its parent's. */
const FORKED = 0x40;

function processes(): { pid: number; mb: number; cpuMs: number }[] {
  if (!isIsolated) throw new Error('Outside its namespace, the benchmark cannot tell which processes it started.');
  return readdirSync('/proc').flatMap((name) => {
    const pid = Number(name);
    if (!(pid > 1) || pid === process.pid) return [];
    try {
      const [state, ...rest] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
      if (state === 'Z') return [];
      const field = (number: number) => Number(rest[number - FIELD.afterState]);
      const cpuMs = FIELD.cpuTicks.reduce((sum, number) => sum + field(number) * TICK_MS, 0);
      const mb = field(FIELD.flags) & FORKED ? 0 : field(FIELD.residentPages) / PAGES_IN_MB;
      return { pid, mb, cpuMs };
    } catch {
      return [];
    }
  });
}

/** Summed over all of an agent's processes. */
export const total = (key: 'mb' | 'cpuMs'): number => processes().reduce((sum, each) => sum + each[key], 0);

/** Gently at first, since some agents start differently after they have been killed. */
export async function endAll(): Promise<void> {
  for (let round = 0; processes().length; round++) {
    const pids = processes().map(({ pid }) => String(pid));
    if (round === 0 || round > 75) spawnSync('bash', ['-c', 'kill "$@"', 'kill', round ? '-KILL' : '-TERM', ...pids]);
    await sleep(20);
  }
}
