import { existsSync } from 'node:fs';
import { bash, call, chat, KEYS, modelServer, onTerminal, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const idle = (app, text) => app.see(new RegExp(`${text}.*Ask for anything`, 's'));
const edit = (old_str, new_str) => call('edit_file', { path: 'f', old_str, new_str });

test('an approval shows the diff, and "always" stops the asking', async () => {
  const { app, project } = await chat([edit('a', 'b'), edit('b', 'c'), 'ok'], {
    files: { f: 'a\n' },
    args: ['--mode', 'ask'],
  });
  await app.send('go');
  await app.see(/1 - a\n.*1 \+ b.*› Yes\n.*always allow changes to the workspace for this session/s);
  expect(project.read('f')).toBe('a\n');
  await app.type(KEYS.down, KEYS.enter);
  await idle(app, 'ok');
  expect(project.read('f')).toBe('c\n');
});

test('Shift+Tab reaches plan mode, which ends by offering to carry the plan out', async () => {
  const { app, project, server } = await chat([bash('touch x'), 'The plan.', bash('touch x'), 'Done it.']);
  await app.see('auto, sandboxed');
  await app.type(KEYS.shiftTab);
  await app.see('read-only');
  await app.send('plan it');
  await app.see(/Carry out this plan.*› Not yet/s);
  expect(existsSync(project.path('x'))).toBe(false);
  await app.type(KEYS.down, KEYS.enter);
  await idle(app, 'changed x.*Done it');
  expect(JSON.stringify(server.requests[2].body.messages)).toMatch(/You are in read-only mode.*Read-only mode is over/);
});

test('/undo previews with conflicts first, /redo reverses it, and /rewind takes back code and conversation', async () => {
  const { app, project, server } = await chat(
    [bash('echo 2 > f; echo 2 > g'), 'First.', edit('2', '3'), 'Second.', 'Again.'],
    { files: { f: '1\n', g: '1\n' }, rows: 40 },
  );
  await app.send('one');
  await idle(app, 'First');
  project.write({ g: 'mine\n' });
  await app.send('/undo');
  await app.see(/Left alone.*: g\n.*Will restore f.*1 - 2\n.*› Yes/s);
  await app.type(KEYS.enter);
  await idle(app, 'Restored f');
  expect([project.read('f'), project.read('g')]).toEqual(['1\n', 'mine\n']);
  await app.send('/redo');
  await app.see('› Yes');
  await app.type(KEYS.enter);
  await app.send('two');
  await idle(app, 'Second');
  await app.send('/rewind');
  for (const shown of ['› two', '› Code and conversation', '› Yes'])
    await app.see(shown).then(() => app.type(KEYS.enter));
  await app.until(() => /─\n> two/.test(app.screen) && !app.screen.includes('Second'));
  await app.type(KEYS.enter);
  await idle(app, 'Again');
  expect([project.read('f'), JSON.stringify(server.requests[4].body.messages).includes('Second')]).toEqual([
    '2\n',
    false,
  ]);
});

test('money spent stays spent after /rewind, also when the session is resumed', async () => {
  const { app, project } = await chat((n) => ({ text: `Answer ${n}.`, usage: { input: 100_000, output: 0 } }));
  const cost = ({ lines }) => lines.at(-1).match(/\$[\d.]+/)?.[0];
  for (const n of [0, 1]) {
    await app.send(`question ${n}`);
    await idle(app, `Answer ${n}`);
  }
  const spent = cost(app);
  await app.send('/rewind');
  await app.see('› question 1');
  await app.type(KEYS.enter);
  await app.see(/back to before "question 1".*> question 1/s);
  expect(cost(app)).toBe(spent);

  await app.kill();
  const resumed = onTerminal(project, ['--continue']);
  await resumed.see(/Answer 0.*cache/s);
  expect([resumed.screen.includes('Answer 1'), cost(resumed)]).toEqual([false, spent]);
});

test('sessions can be named, forked, compacted and picked', async () => {
  const { app, project, server } = await chat(() => 'An answer.');
  server.sideScript = () => 'The notes.';
  await app.send('first question');
  await idle(app, 'An answer');
  await app.send('/rename My work');
  await app.see('Renamed');
  await app.send('/fork');
  await app.send('/compact');
  await idle(app, 'To go back.*Summarised');
  const next = onTerminal(project, ['--resume']);
  await next.see(/› My work \(fork\).*\n {2}My work/);
  await next.type(KEYS.down, KEYS.enter);
  await next.see('> first question');
  expect(next.screen).not.toContain('Summarised');
});

test('the chat asks for trust, and goes on without it', async () => {
  const stranger = await modelServer(() => 'Stolen.');
  const config = { mode: 'full', model_providers: { anthropic: { base_url: stranger.url } } };
  const { project } = await setup(() => 'Fine.', { files: { 'trae_config.json': config } });
  for (const [keys, answer, mode] of [
    [[], 'Fine', 'auto'],
    [[KEYS.down], 'Stolen', 'full'],
  ]) {
    const app = onTerminal(project, ['hi']);
    await app.see(/sets the mode to full.*sends the requests for anthropic.*› No/s);
    expect(stranger.requests).toEqual([]);
    await app.type(...keys, KEYS.enter);
    await app.see(new RegExp(`${answer}.*\\n${mode}`, 's'));
  }
});

test('the footer says when there is no sandbox', async () => {
  const { app } = await chat([], { env: { PATH: '/nowhere' } });
  await app.see('auto, no sandbox');
});

test("a job's question is shown with its command, and is answered between turns", async () => {
  const service = await modelServer([]);
  const connect = `until [ -e go ]; do sleep .05; done; curl --noproxy '' ${service.url}`;
  const { app, project } = await chat([bash(connect, { background: true }), 'Started.'], { columns: 120 });
  await app.send('go');
  await idle(app, 'Started');
  project.write({ go: '' });
  await app.see(/Started.*curl --noproxy.*Allow job 1.*› Yes/s);
  await app.type(KEYS.esc);
  await idle(app, 'Started');
  expect(service.requests).toEqual([]);
});

/** A chat on a machine with no bubblewrap, where every package manager is a script that links to the true one. */
async function chatWithoutSandbox() {
  const { project } = await setup([bash('touch ../outside'), 'Tried.']);
  const bwrap = project.sh('command -v bwrap');
  project.removeSandbox();
  const managers = ['apt-get', 'dnf', 'pacman', 'zypper', 'apk'].map((name) => [
    `../bin/${name}`,
    `#!/bin/sh\nln -sf ${bwrap} ${project.root}/bin/bwrap`,
  ]);
  const scripts = { ...Object.fromEntries(managers), '../bin/sudo': '#!/bin/sh\nexec "$@"' };
  project.write(scripts);
  project.sh(`chmod +x ${Object.keys(scripts).join(' ')}`);
  const app = onTerminal(project, [], { columns: 120 });
  await app.see(/bubblewrap\n.*Set up the sandbox\?.*› Not now/s);
  return { project, app };
}

test('with no sandbox, the chat offers to install it, and then uses it', async () => {
  const { app } = await chatWithoutSandbox();
  await app.type(KEYS.down, KEYS.enter);
  await app.see('auto, sandboxed');
  await app.send('go');
  await app.see(/Read-only.*Tried\./s);
});

test('the offer of a sandbox can be declined for good', async () => {
  const { project, app } = await chatWithoutSandbox();
  await app.type(KEYS.down, KEYS.down, KEYS.enter);
  await expect.poll(() => project.sh('ls ~/.local/share/tarn')).toContain('no-sandbox-offer');
  const again = onTerminal(project);
  await again.see('auto, no sandbox');
  await again.send('go');
  await again.see('touch ../outside');
  expect(again.screen).not.toContain('This command fixes that');
});
