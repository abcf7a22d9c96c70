import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { FAILING_TEST, onTerminal, REPOSITORY, setup, WIRES } from '@tarn/testkit/vitest';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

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

describe('the packed tarball', { timeout: 180_000 }, () => {
  let prefix: string;
  afterAll(() => rmSync(prefix, { recursive: true }));
  beforeAll(async () => {
    prefix = mkdtempSync(join(tmpdir(), 'testkit-packed-'));
    await run(REPOSITORY, 'npm', 'pack', '--pack-destination', prefix);
    const tarball = readdirSync(prefix).find((name) => name.endsWith('.tgz'));
    await run(prefix, 'npm', 'install', '--global', '--prefix', prefix, '--ignore-scripts', ...FLAGS, `./${tarball}`);
  }, 180_000);

  test.each(WIRES)('does the main job on %s', (provider) => fixesTheTest(prefix, 'tarn', provider));

  // The first version of each range in `engines`, and a later one.
  const { engines } = JSON.parse(readFileSync(`${REPOSITORY}package.json`, 'utf8'));
  const oldest = engines.node.match(/[\d.]+/g).map((version) => [...version.split('.'), 0, 0].slice(0, 3).join('.'));

  describe.each([...oldest, '24.0.0'])('on Node %s', (version) => {
    const nodePackage = `node-${process.platform}-${process.arch}`;
    beforeAll(async () => {
      await run(
        prefix,
        'npm',
        'install',
        '--prefix',
        version,
        '--ignore-scripts',
        ...FLAGS,
        `${nodePackage}@${version}`,
      );
    }, 180_000);

    async function onThatNode() {
      const { project, server } = await setup(FAILING_TEST.script, { files: FAILING_TEST.files });
      project.node = join(prefix, version, 'node_modules', nodePackage, 'bin/node');
      project.bin = `${prefix}/bin/tarn`;
      return { project, server };
    }

    test('does the main job with every tool working', async () => {
      const { project, server } = await onThatNode();
      expect((await project.run(['-p', 'fix the failing test'])).code).toBe(0);
      expect(server.toolResults).toEqual(
        ['fail 1', 'export function sum', 'a - b', 'Edited', 'pass 1'].map((text) => expect.stringContaining(text)),
      );
    });

    test('undoes a turn', async () => {
      const { project } = await onThatNode();
      await project.run(['-p', 'fix the failing test']);
      expect((await project.run(['undo'])).code).toBe(0);
      expect(project.read('src/sum.js')).toBe(FAILING_TEST.files['src/sum.js']);
    });

    test('holds a chat', async () => {
      const { project, server } = await onThatNode();
      server.script = ['Hello from the model.'];
      const app = onTerminal(project);
      await app.see('claude');
      await app.send('Hello');
      await app.see('Hello from the model.');
    });
  });
});

test('a git URL installs, building itself from the bare sources', { timeout: 300_000 }, async () => {
  const { root, cwd } = (await setup([])).project;
  // The sources may have come as an archive, so git cannot be asked for the list.
  cpSync(REPOSITORY, cwd, { recursive: true, filter: (path) => !/^(\.git|node_modules|dist)$/.test(basename(path)) });
  await run(
    cwd,
    'bash',
    '-c',
    'git init -q && git add . && git -c user.name=t -c user.email=t@localhost commit -qm all',
  );
  await run(root, 'npm', 'install', '--global', '--prefix', root, '--install-links', ...FLAGS, `git+file://${cwd}`);
  await fixesTheTest(root, 'trae-cli', 'anthropic');
});
