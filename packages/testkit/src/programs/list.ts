// The programs that tests use and a bare Debian lacks. A test that needs another adds it here, and nothing else.
import { spawnSync } from 'node:child_process';

export interface Program {
  name: string;
  debianPackage: string;
  /** Arguments with which it must succeed, if being installed is not enough. */
  trial?: string[];
}

export const PROGRAMS: Program[] = [
  // Containers and some distributions forbid the namespaces that it needs.
  {
    name: 'bwrap',
    debianPackage: 'bubblewrap',
    trial: ['--unshare-all', '--dev-bind', '/', '/', '--proc', '/proc', 'true'],
  },
  { name: 'chromium-headless-shell', debianPackage: 'chromium-headless-shell' },
  { name: 'curl', debianPackage: 'curl' },
  { name: 'firefox-esr', debianPackage: 'firefox-esr' },
  { name: 'git', debianPackage: 'git' },
  { name: 'openssl', debianPackage: 'openssl' },
  { name: 'python3', debianPackage: 'python3' },
  { name: 'redis-server', debianPackage: 'redis-server' },
  { name: 'ssh-keygen', debianPackage: 'openssh-client' },
];

export function isInstalled({ name }: Program): boolean {
  if (name === 'chromium-headless-shell' && process.env.CHROMIUM) return true;
  return spawnSync('/bin/sh', ['-c', 'command -v "$0"', name]).status === 0;
}

export function works(program: Program): boolean {
  if (!isInstalled(program)) return false;
  return !program.trial || spawnSync(program.name, program.trial).status === 0;
}

export const installArguments = (programs: Program[]): string[] => [
  'install',
  '--no-install-recommends',
  ...programs.map(({ debianPackage }) => debianPackage),
];

/** What to do about programs that do not work, a sentence a line. */
export function remedies(programs: Program[]): string[] {
  const blocked = programs.filter(isInstalled);
  const absent = programs.filter((program) => !blocked.includes(program));
  const lines = blocked.map(
    ({ name, trial = [] }) => `${name} is installed, but this system stops it. To see why: ${name} ${trial.join(' ')}`,
  );
  if (absent.length)
    lines.push(`To install what is missing: sudo apt-get update && sudo apt-get ${installArguments(absent).join(' ')}`);
  return lines;
}
