import { existsSync } from 'node:fs';
import { bash, setup, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { installCommand, obstacleTo } from './remedies.ts';

const machine = (files: Record<string, string>, isRoot = false) => ({ isRoot, read: (path) => files[path] ?? '' });

test.each([
  ['ID=linuxmint\nID_LIKE="ubuntu debian"', 'sudo apt-get update && sudo apt-get install -y bubblewrap'],
  ['ID="rocky"\nID_LIKE="rhel centos fedora"', 'sudo dnf install -y bubblewrap'],
  ['ID="opensuse-leap"\nID_LIKE="suse opensuse"', 'sudo zypper install -y bubblewrap'],
  ['VERSION_ID=1\nID=arch', 'sudo pacman -S --noconfirm bubblewrap'],
  ['ID=homemade', undefined],
])('the command that installs bubblewrap fits %j', (release, command) => {
  expect(installCommand(machine({ '/etc/os-release': release }))).toBe(command);
});

test('root needs no sudo', () => {
  expect(installCommand(machine({ '/etc/os-release': 'ID=alpine' }, true))).toBe('apk add bubblewrap');
});

test('where AppArmor blocks bubblewrap, the remedy gives it a profile and loads that', () => {
  const ubuntu = machine({ '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1\n' });
  expect(obstacleTo('/usr/bin/bwrap', ubuntu)).toEqual({
    cause: expect.stringContaining('AppArmor'),
    fix: `echo 'abi <abi/4.0>, profile tarn-bwrap "/usr/bin/bwrap" flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/tarn-bwrap && sudo apparmor_parser -r /etc/apparmor.d/tarn-bwrap`,
  });
});

describe.each(USERS)('with no sandbox, as %s', (user) => {
  const files = { 'tasks.jsonl': { id: 'one', repo: '.', prompt: 'go' } };

  test.each([
    ['run', ['run', 'go']],
    ['attempts', ['run', 'go', '--attempts', '2']],
    ['a batch', ['batch', 'tasks.jsonl', '--out', '../out']],
  ])('%s stops before the first request, and names the ways out', async (_, args) => {
    const { project, server } = await setup([], { user, files });
    project.sh('git init -q; git add -A; git commit -qm one');
    project.removeSandbox();
    const { code, stderr } = await project.run(args);
    expect([code, server.requests, existsSync(project.path('../out/results.jsonl'))]).toEqual([2, [], false]);
    expect(stderr).toMatch(/install the bubblewrap package.*--allow 'run\(.*--mode full/s);
  });
});

test.each([
  ['--allow', 'run(touch)'],
  ['--mode', 'full'],
])('with no sandbox, run goes ahead with %s %s', async (...flags) => {
  const { project } = await setup([bash('touch made'), 'ok']);
  project.removeSandbox();
  await project.run(['run', 'go', '--profile', 'default', ...flags]);
  expect(existsSync(project.path('made'))).toBe(true);
});
