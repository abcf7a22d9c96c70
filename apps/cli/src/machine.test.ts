import { spawnSync } from 'node:child_process';
import { call, REPOSITORY, scratchProject, setup } from '@tarn/testkit/vitest';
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

test('a program that has bundled the core is told the flag that leaves it out', () => {
  const project = scratchProject({
    'app.js': `require('${REPOSITORY}dist/core.cjs').createAgent().catch((error) => console.log(String(error)))`,
  });
  project.sh(`${REPOSITORY}node_modules/.bin/rolldown app.js --platform node --format cjs --dir bundled`);
  expect(project.sh('node bundled/app.js')).toContain('--external:@tarn/core');
});

test.each(['18.19.0', '20.14.0', '21.7.3'])('Node %s is told which Node to get', async (version) => {
  const { code, stderr } = await pretending(nodeVersion(version)).run(['-p', 'go']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(`^Tarn needs Node 22 .* This is Node ${version}.\n$`)]);
});

test('when the heap runs out, the result says how to allow more, and the session continues with that', async () => {
  const longStep = (n) => ({ text: `step ${n} ${'word '.repeat(100_000)}`, ...call('read_file', { path: `f${n}` }) });
  const { project, server } = await setup(longStep, { unchecked: true });
  project.configure({ model_info: { 'claude-sonnet-5-6': { context_window: 1e9 } } });
  const env = { NODE_OPTIONS: '--max-old-space-size=32' };
  const { code, stdout } = await project.run(['-p', 'go', '--output', 'json'], { env });
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    status: 'failed',
    text: expect.stringMatching(/ran out of memory.*--max-old-space-size/),
  });

  server.script = () => 'Going on.';
  expect(await project.run(['-c', '-p', 'go on'])).toMatchObject({ code: 0, stdout: 'Going on.\n' });
  expect(JSON.stringify(server.requests.at(-1).body.messages).includes('step 0 word')).toBe(true);
});
