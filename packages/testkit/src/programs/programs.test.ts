// Runs Vitest on a small suite, with a PATH that has none of the programs and no real apt-get.
import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { REPOSITORY, scratchProject } from '../vitest.ts';
import { PROGRAMS } from './list.ts';

const CONFIG = `
import config from '${REPOSITORY}vitest.config.mts';
const { globalSetup, reporters, projects } = config.test;
export default { test: { globals: true, globalSetup: '${REPOSITORY}' + globalSetup, reporters, runner: projects[0].test.runner } };`;

const SUITE = `
import { execFileSync } from 'node:child_process';
test('needs nothing', () => {});
test('needs git', () => execFileSync('git'));
describe('a suite that needs a browser', () => {
  beforeAll(() => void execFileSync('firefox-esr'));
  test('opens a page', () => {});
});`;

function bareMachine(suite = SUITE) {
  const project = scratchProject({ 'vitest.config.mjs': CONFIG, 'small.test.mjs': suite });
  mkdirSync(project.path('bin'));
  for (const name of ['env', 'ln']) symlinkSync(project.sh(`command -v ${name}`), project.path(`bin/${name}`));
  project.bin = `${REPOSITORY}node_modules/vitest/vitest.mjs`;
  const runTests = (env?) => project.run(['run'], { env: { PATH: project.path('bin'), NO_COLOR: '1', ...env } });
  return { project, runTests };
}

test('tests that need a missing program are skipped, and named at the end with the command to install it', async () => {
  const { code, stdout } = await bareMachine().runTests();
  expect(code).toBe(0);
  expect(stdout).toContain('1 passed | 2 skipped');
  expect(stdout).toMatch(
    /> needs git \(git\)\n.*> opens a page \(firefox-esr\)\n\n.*apt-get install .*firefox-esr .*git .*\n$/,
  );
});

test('a test that fails for another reason still fails', async () => {
  const { code, stdout } = await bareMachine(`${SUITE}\ntest('is wrong', () => expect(1).toBe(2));`).runTests();
  expect([code, stdout]).toEqual([1, expect.stringContaining('1 failed | 1 passed | 2 skipped')]);
});

test('with CI=true a missing program fails the run', async () => {
  const { code, stderr } = await bareMachine().runTests({ CI: 'true' });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/no test may be skipped.*apt-get install/s)]);
});

test('missing programs are installed where that needs no password', async () => {
  const { project, runTests } = bareMachine();
  const links = PROGRAMS.map(({ name }) => `ln -s /bin/true ${project.path('bin')}/${name}`).join('; ');
  project.write({
    'bin/apt-get': `#!/bin/sh\ncase $* in *install*bubblewrap*) ${links} ;; esac`,
    'bin/sudo': '#!/bin/sh\n[ "$1" = --non-interactive ] && shift && exec "$@"',
  });
  project.sh('chmod +x bin/apt-get bin/sudo');
  const { code, stdout } = await runTests({ CI: 'true' });
  expect([code, stdout]).toEqual([0, expect.stringContaining('3 passed (3)')]);
});
