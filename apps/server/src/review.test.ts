import { rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { bash, call, FAKE_KEY, RELEASED_SESSIONS, setup, storedByRelease } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { useChromium } from '../test/pages.ts';
import { served, serveIn } from '../test/served.ts';

const visit = useChromium();
const write = (path, content) => call('write_file', { path, content });
const latest = (url, project, view = '') => `${url}#/session/${project.journal()[0].sessionId}/${view}`;
const diffOf = (path) => `.diff:has(.path:text-is("${path}"))`;

test("a command's edits, deletions, renames and new files show as coloured diffs, with no key", async () => {
  const files = {
    'sum.js': 'const sum = a - b;\r\n',
    'gone.py': 'import os\n',
    'old.txt': 'moved\n',
    'run.sh': 'ls\n',
  };
  const command = `sed -i 's/a - b/a + b/' sum.js; rm gone.py; mv old.txt new.txt; echo '<b>x</b>' > made.txt; chmod +x run.sh`;
  const { project } = await setup([bash(command), bash('ls'), 'Done.'], { files });
  await project.run(['-p', 'go']);
  project.env.ANTHROPIC_API_KEY = undefined;
  const { url } = await serveIn(project);
  const { see, textOf, click } = await visit(latest(url, project));
  for (const view of ['Chat', 'Steps', 'Review']) {
    await click(view);
    await see('-const sum = a - b;\n+const sum = a + b;', `${diffOf('sum.js')} .line`);
    await see('const\nconst', `${diffOf('sum.js')} .syntax-keyword`);
    expect(await textOf(`${diffOf('sum.js')} .word`)).toBe('-\n+');
    await see('-import os', diffOf('gone.py'));
    await see('+<b>x</b>', diffOf('made.txt'));
    await see('renamed', diffOf('old.txt → new.txt'));
    await see('from 644 to 755', diffOf('run.sh'));
  }
});

test('a page runs the highlighter only once it shows a diff, in an export too', async () => {
  const { project } = await setup([bash('ls'), write('a.js', 'const a = 1;\n'), bash('ls'), 'Done.']);
  await project.run(['-p', 'go']);
  await project.run(['export', '-o', 'run.html']);
  const { page, see, click } = await visit(`${pathToFileURL(project.path('run.html'))}#/session/file.0/overview`);
  const librariesRun = () => page.evaluate(() => Object.keys(globalThis.onDemand ?? {}));
  await see('1 file', '.totals');
  expect(await librariesRun()).toEqual([]);
  await click('Review');
  await see('const', '.syntax-keyword');
  expect(await librariesRun()).toEqual(['syntax']);
});

test('of 250 files, the count is true and the last has its diff', async () => {
  const { url, project } = await served([
    bash('for n in $(seq 101 350); do echo "line $n" > f$n; done'),
    bash('ls'),
    'Done.',
  ]);
  await project.run(['-p', 'go']);
  const { page, see, click } = await visit(latest(url, project, 'overview'));
  await see('250 files', '.totals');
  await see('250 changed files');
  await click('Chat');
  await click('Review 250 files');
  await see('250 files +250 −0', '.tally');
  await page.getByLabel('Find a file').fill('F350');
  await see('+line 350', diffOf('f350'));
});

test('a file that is written three times has its net change, and each turn has its own', async () => {
  const writes = ['one\n', 'two\n', 'three\n'].map((content) => write('a.txt', content));
  const { url, project } = await served([
    ...writes,
    bash('ls'),
    'Done.',
    bash('echo four > b.txt'),
    bash('ls'),
    'Done.',
  ]);
  await project.run(['-p', 'first']);
  await project.run(['-c', '-p', 'second']);
  const { page, see, click, textOf } = await visit(latest(url, project));
  await see('a.txt\nnew\n+1 −0', '[aria-label="Changed files"]');
  await click('Review');
  await see('2 files +2 −0', '.tally');
  await page.getByLabel('Changes of').selectOption({ label: 'Turn 1: first' });
  await see('1 file +1 −0', '.tally');
  expect(await textOf('.line')).toBe('+three');
});

test("a job's changes show, also those made after its turn, and can be reverted", async () => {
  const job = bash('until [ -e ../go ] || [ -e go ]; do sleep 0.05; done; rm go; echo late > job.txt; sleep 99', {
    background: true,
  });
  const { url, project } = await served([job, 'Started.']);
  const { say, see, click } = await visit(url);
  await say('go');
  await see('done', '.ending');
  project.write({ go: '' });
  await expect.poll(() => project.sh('ls')).toBe('job.txt');
  await click('Review');
  await see('+late', diffOf('job.txt'));
  await see('while a job');
  await click('Chat');
  await see('+late', '.meanwhile');
  await click('Revert job.txt');
  await click('Yes, revert');
  await see('Reverted', '.meanwhile');
  expect(project.sh('ls')).toBe('');
});

test("a revert takes back one file, keeps the user's later work, and can itself be taken back", async () => {
  const numbers = Array.from({ length: 20 }, (_, n) => `${n}\n`).join('');
  const files = { a: numbers, b: 'old\n', c: 'old\n' };
  const { url, project } = await served([bash('sed -i 1s/0/zero/ a; echo new | tee b c'), bash('ls'), 'Done.'], {
    files,
  });
  await project.run(['-p', 'go']);
  project.sh('echo mine >> a; echo mine > c');
  const { see, click } = await visit(latest(url, project, 'review'));
  await click('Revert a');
  await click('Keep');
  await click('Revert a');
  await click('Yes, revert');
  await see('Take back');
  expect([project.read('a'), project.read('b')]).toEqual([`${numbers}mine\n`, 'new\n']);
  await see('2 files', '.tally');

  await click('Revert b');
  await click('Yes, revert');
  await see('1 file', '.tally');
  await click('Take back “revert b”');
  await see('2 files', '.tally');
  expect(project.read('b')).toBe('new\n');

  await click('Revert c');
  await click('Yes, revert');
  await see('has changed there in the meantime', '[role=alert]');
  expect(project.read('c')).toBe('mine\n');
});

test("what is uncommitted includes the user's work, and a subagent's step has its own diff", async () => {
  const subagent = [call('agent', { prompt: 'write it' }), bash('echo theirs > b'), bash('ls'), 'Wrote it.'];
  const { url, project } = await served([...subagent, bash('ls'), 'Done.'], { files: { a: 'old\n' } });
  project.sh('git init -q; git add -A; git commit -qm one; echo mine > a');
  await project.run(['-p', 'go']);
  const { page, see, click } = await visit(latest(url, project));
  await page.locator('.subagent summary').first().click();
  await see('+theirs', '.subagent .diff');
  await click('Review');
  await page.getByLabel('Changes of').selectOption('uncommitted');
  await see('-old\n+mine\n+theirs', '.line');
});

test('a diff of 6,000 lines is whole, from the server and in an export', async () => {
  const content = Array.from({ length: 6000 }, (_, n) => `export const number${n + 1} = ${n + 1};\n`).join('');
  const { url, project } = await served([write('long.js', content), bash('ls'), 'Done.']);
  await project.run(['-p', 'go']);
  await project.run(['export', '-o', 'run.html']);
  for (const address of [latest(url, project, 'steps'), pathToFileURL(project.path('run.html'))]) {
    const { page, click } = await visit(address);
    await click('Show all 6000 lines');
    expect(await page.locator('[data-number="6000"]').textContent()).toBe('+export const number6000 = 6000;');
  }
});

test('a list that is too long for one answer lacks no lines', async () => {
  const { url, project } = await served([
    bash('for f in a b; do seq -f "$f%0900g" 700 > $f; done'),
    bash('ls'),
    'Done.',
  ]);
  await project.run(['-p', 'go']);
  const { see } = await visit(latest(url, project, 'review'));
  await see('Show all 700 lines', diffOf('b'));
});

test("an export has every step's diff, and no secret file or key", async () => {
  const secrets = ['Zq8v2Lr9Tx41Kp', 'plain-in-env', 'Hm3k9Wd27Ybn5c', 'Vt6p1Qs84Njx0e', FAKE_KEY];
  const files = {
    '.gitignore': 'cache/\n',
    '.env': `PAYMENT_TOKEN=${secrets[0]}\nNOTE=${secrets[1]}\n`,
    'deploy/settings.ini': `password = ${secrets[2]}\n`,
    'cache/x': `${secrets[3]}\n`,
    '../key': FAKE_KEY,
    'app.js': 'start();\n',
  };
  const commands = [
    'echo B=1 >> .env; echo more >> cache/x; rm deploy/settings.ini',
    "echo \"pay('$(head -1 .env | cut -d= -f2)', '$(cat ../key)');\" >> app.js",
    'mv .env notes.txt',
  ];
  const { project } = await setup([...commands.map((command) => bash(command)), bash('true'), 'Done.'], { files });
  project.sh('git init -q');
  await project.run(['-p', 'go', '--mode', 'full']);
  await project.run(['export', '-o', '../run.html']);
  expect(secrets.filter((secret) => project.read('../run.html').includes(secret))).toEqual([]);

  const { page, see, click } = await visit(pathToFileURL(project.path('../run.html')));
  await see('its lines are not shown', diffOf('.env'));
  await click('Review');
  await see("+pay('[key hidden by Tarn]', '[key hidden by Tarn]');", diffOf('app.js'));
  expect(await page.getByRole('button', { name: /Revert/ }).count()).toBe(0);
});

test("a session of version 0.1.0 has its commands' diffs, and one whose copies are pruned says so", async () => {
  const { project } = await setup([]);
  storedByRelease(project);
  const { url } = await serveIn(project);
  const { page, see } = await visit(`${url}#/session/${RELEASED_SESSIONS.project}/review`);
  await see('a + b', `${diffOf('src/sum.js')} .added`);
  await see('It is no text', diffOf('logo.bin'));

  rmSync(`${project.home}/.local/share/tarn/checkpoints`, { recursive: true });
  await page.reload();
  await see('no longer has copies', '[role=alert]');
  expect((await project.run(['export', RELEASED_SESSIONS.project, '-o', 'run.html'])).code).toBe(0);
});
