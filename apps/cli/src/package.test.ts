import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { FAILING_TEST, REPOSITORY, setup, WIRES } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

// npm needs the user's registry settings, but not those of the npm that runs these tests.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_ENV)/.test(name)));
const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout;
const FLAGS = ['--prefer-offline', '--no-audit', '--no-fund'];

async function fixesTheTest(prefix, name, provider) {
  const { project } = await setup(FAILING_TEST.script, { provider, files: FAILING_TEST.files });
  project.bin = `${prefix}/bin/${name}`;
  expect((await project.run(['-p', 'fix the failing test'])).code).toBe(0);
  expect(project.read('src/sum.js')).toContain('a + b');
}

test('the packed tarball installs and does the main job on each wire format', { timeout: 180_000 }, async () => {
  const { root } = (await setup([])).project;
  await run(REPOSITORY, 'npm', 'pack', '--pack-destination', root);
  const tarball = readdirSync(root).find((name) => name.endsWith('.tgz'));
  await run(root, 'npm', 'install', '--global', '--prefix', root, '--ignore-scripts', ...FLAGS, `./${tarball}`);
  for (const provider of WIRES) await fixesTheTest(root, 'tarn', provider);
});

test('a git URL installs, building itself from the bare sources', { timeout: 300_000 }, async () => {
  const { root, cwd } = (await setup([])).project;
  const files = await run(REPOSITORY, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((name) => name && existsSync(REPOSITORY + name)))
    cpSync(REPOSITORY + file, `${cwd}/${file}`);
  await run(
    cwd,
    'bash',
    '-c',
    'git init -q && git add . && git -c user.name=t -c user.email=t@localhost commit -qm all',
  );
  await run(root, 'npm', 'install', '--global', '--prefix', root, '--install-links', ...FLAGS, `git+file://${cwd}`);
  await fixesTheTest(root, 'trae-cli', 'anthropic');
});
