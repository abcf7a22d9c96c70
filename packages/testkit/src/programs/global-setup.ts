// Runs once before all tests: installs the programs that are missing, and tells the runner which still are.
import { spawnSync } from 'node:child_process';
import { installArguments, isInstalled, PROGRAMS, type Program, remedies, works } from './list.ts';

/** False if there is no apt, if it would take a password, or if it fails. */
function aptGet(args: string[]): boolean {
  const sudo = process.getuid?.() === 0 ? [] : ['sudo', '--non-interactive'];
  const command = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '--yes', '-qq', ...args];
  return spawnSync('env', command, { stdio: ['ignore', 'ignore', 'inherit'] }).status === 0;
}

function install(programs: Program[]): void {
  console.log(`The tests need ${programs.map(({ name }) => name).join(', ')}. Trying to install that.`);
  if (!aptGet(['update']) || !aptGet(installArguments(programs))) console.log('That did not work.');
}

export function setup(): void {
  const absent = PROGRAMS.filter((program) => !isInstalled(program));
  if (absent.length) install(absent);

  const missing = PROGRAMS.filter((program) => !works(program));
  if (missing.length && process.env.CI === 'true') {
    throw new Error(['With CI=true no test may be skipped.', ...remedies(missing)].join('\n'));
  }
  process.env.TESTKIT_MISSING = missing.map(({ name }) => name).join(' ');
}
