// The supervisor searches for a command's processes with grep on Linux, and with ps and pgrep on macOS.
import { bash, call, embed, setup } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';

const FAILS = '#!/bin/sh\nexit 2';
const WITHOUT_Z = '#!/bin/sh\ncase $1 in -*z*) exit 2 ;; esac\nexec /bin/grep "$@"';

/** Puts these scripts first on the PATH. */
function replacePrograms(project, scripts) {
  for (const [name, script] of Object.entries(scripts)) project.write({ [`../replaced/${name}`]: script });
  project.sh('chmod +x ../replaced/*');
  project.env.PATH = `${project.path('../replaced')}:${project.env.PATH}`;
}

const sleepers = (project) => project.processes().filter((line) => line.startsWith('sleep 9'));

async function withPrograms(scripts, script) {
  const { project, server } = await setup(script);
  project.removeSandbox();
  replacePrograms(project, scripts);
  return { project, server };
}

describe.each([
  ['a grep without -z', { grep: WITHOUT_Z }],
  ['a grep that fails', { grep: FAILS }],
  // The supervisor takes a system for macOS if it has no /proc.
  [
    'no /proc and a ps that may not run',
    {
      ps: FAILS,
      pgrep: FAILS,
      bash: '#!/bin/sh\nPATH=$PATH:/usr/bin exec bwrap --dev-bind / / --tmpfs /proc /bin/bash "$@"',
    },
  ],
])('with %s', (_, scripts) => {
  test('a timeout ends the command and its children', async () => {
    const { project, server } = await withPrograms(scripts, [bash('sleep 98 & sleep 99', { timeout: 0.3 }), 'Done.']);
    const { agent } = await embed(project, { mode: 'full' });
    await agent.prompt('go');
    expect(server.toolResults[0]).toContain('Stopped after');
    await vi.waitFor(() => expect(sleepers(project)).toEqual([]));
  });

  test('an interruption ends a command that ignores TERM', async () => {
    const { project } = await withPrograms(scripts, [bash("trap '' TERM; sleep 98 & sleep 99")]);
    const { agent } = await embed(project, { mode: 'full' });
    const turn = agent.prompt('go');
    await vi.waitFor(() => expect(sleepers(project)).toHaveLength(2), 10_000);
    await agent.interrupt();
    await turn;
    await vi.waitFor(() => expect(sleepers(project)).toEqual([]));
  });

  test('stopping a job ends it after its shell has gone', async () => {
    const script = [bash('sleep 99 &'), call('job', { action: 'stop', id: 1 }), 'Done.'];
    const { project, server } = await withPrograms(scripts, script);
    const { agent } = await embed(project, { mode: 'full' });
    await agent.prompt('go');
    expect(server.toolResults[1]).toContain('stopped');
    await vi.waitFor(() => expect(sleepers(project)).toEqual([]));
  });

  test('a running command ends when Tarn is killed', async () => {
    const { project } = await withPrograms(scripts, [bash('sleep 98 & sleep 99')]);
    const tarn = project.start(['-p', 'go', '--mode', 'full']);
    await vi.waitFor(() => expect(sleepers(project)).toHaveLength(2), 10_000);
    tarn.kill('SIGKILL');
    await vi.waitFor(() => expect(sleepers(project)).toEqual([]), 5000);
  });
});

test('with a grep without -z, a timeout also ends a daemon that has left its group', async () => {
  const script = [bash('(/usr/bin/setsid sleep 98 &); sleep 99', { timeout: 0.3 }), 'Done.'];
  const { project, server } = await withPrograms({ grep: WITHOUT_Z }, script);
  const { agent } = await embed(project, { mode: 'full' });
  await agent.prompt('go');
  expect(server.toolResults[0]).toMatch(/^\[Stopped after/);
  await vi.waitFor(() => expect(sleepers(project)).toEqual([]));
});
