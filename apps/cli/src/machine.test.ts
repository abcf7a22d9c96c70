import { spawnSync } from 'node:child_process';
import { REPOSITORY, scratchProject } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const WINDOWS = "Object.defineProperty(process, 'platform', { value: 'win32' });";
const nodeVersion = (version) => `Object.defineProperty(process.versions, 'node', { value: '${version}' });`;

/** A project in which every Node first runs this code. */
function pretending(code) {
  const project = scratchProject({ 'pretend.cjs': code });
  project.env.NODE_OPTIONS = `--require ${project.path('pretend.cjs')}`;
  return project;
}

describe('on Windows, one line points to WSL', () => {
  const ONE_LINE = /^[^\n]*WSL[^\n]*\n$/;

  test.each([[[]], [['-p', 'go']], [['sessions']]])('for tarn %j', async (args) => {
    expect(await pretending(WINDOWS).run(args)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(ONE_LINE),
    });
  });

  test('for the build', async () => {
    const project = pretending(WINDOWS);
    project.bin = `${REPOSITORY}scripts/build.mjs`;
    expect(await project.run([])).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(ONE_LINE) });
  });

  test('for an embedded agent', () => {
    const { cwd, env } = pretending(WINDOWS);
    const host = `require('${REPOSITORY}dist/core.cjs').createAgent().catch((error) => console.log(String(error)))`;
    const { stdout } = spawnSync(process.execPath, ['-e', host], { cwd, env, encoding: 'utf8' });
    expect(stdout).toMatch(/^UsageError: .*WSL.*\n$/);
  });
});

test.each(['18.19.0', '20.14.0', '21.7.3'])('Node %s is told which Node to get', async (version) => {
  const { code, stderr } = await pretending(nodeVersion(version)).run(['-p', 'go']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(`^Tarn needs Node 22 .* This is Node ${version}.\n$`)]);
});
