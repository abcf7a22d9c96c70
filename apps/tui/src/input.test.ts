import { chmodSync } from 'node:fs';
import { bash, chat, ctrl, KEYS, PNG } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { withPlainerKeys } from './terminal/kitty.ts';

const idle = (app, text) => app.see(new RegExp(`${text}.*Ask for anything`, 's'));
const lastMessage = (server) => server.requests.at(-1).body.messages.at(-1).content;
const paste = (text) => `\x1b[200~${text}\x1b[201~`;

test('a name that is typed in full is sent as typed, although git ignores the file', async () => {
  const files = { '.gitignore': '/notes.md\n', 'notes.md': 'my own', 'docs/release-notes.md': 'released' };
  const { app, server, project } = await chat(['ok'], { files });
  project.sh('git init -q');
  await app.type('@notes.m');
  await app.see('› docs/release-notes.md');
  await app.type('d\r');
  await idle(app, '> @notes.md.*ok');
  expect(JSON.stringify(lastMessage(server))).toMatch(/^(?!.*released).*my own/);
});

test('a mention of a file that does not exist is pointed out', async () => {
  const { app } = await chat(['ok']);
  await app.send('see @nowhere.py now');
  await app.see('no such file: nowhere.py');
});

test("under Kitty's protocol, keypad digits are typed and Ctrl+C works on a Russian layout", async () => {
  const { app } = await chat([]);
  await app.type('\x1b[57400;129u', '\x1b[57413u', '\x1b[57408u');
  await app.see('> 1+9');
  await app.type('\x1b[1089::99;5u');
  await app.see('Ask for anything');
});

test.each([
  ['Ctrl+C, with no place reported', '\x1b[1089;5u', '\x1b[99;5u'],
  ['Ctrl+A on a Greek layout, with Caps Lock', '\x1b[945::97;69u', '\x1b[97;5u'],
  ['Ctrl+J on Dvorak, which keeps its letter', '\x1b[106::99;5u', '\x1b[106::99;5u'],
  ["the keypad's left arrow", '\x1b[57417u', '\x1b[1;1D'],
])('a key is made plain: %s', (_, sent, plain) => {
  expect(withPlainerKeys(sent)).toBe(plain);
});

test('images that are dragged in or pasted are sent, and one that is deleted from the draft is not', async () => {
  const files = { 'my shot.png': PNG, 'bin/xclip': '#!/bin/sh\ncat "my shot.png"\n' };
  const { app, server, project } = await chat(['ok'], { files, env: { DISPLAY: ':99', PATH: 'bin:/usr/bin:/bin' } });
  chmodSync(project.path('bin/xclip'), 0o755);
  const path = project.path('my shot.png');
  await app.type(paste(`${path.replaceAll(' ', '\\ ')} '${path}' `));
  await app.see('[image 1: my shot.png] [image 2: my shot.png]');
  await app.type(KEYS.backspace, KEYS.backspace, ctrl('v'));
  await app.see('[image 1: my shot.png] [image 3: clipboard]');
  await app.type(KEYS.enter);
  await idle(app, 'ok');
  expect(lastMessage(server).filter(({ type }) => type === 'image')).toHaveLength(2);
});

test('an approval at 80 columns has the whole command, and the whole rule in plain words', async () => {
  const command = `npm install ${'some-package '.repeat(9)}the-last-one`;
  const { app } = await chat([bash(command, { needs: 'network' })], { args: ['--mode', 'ask'] });
  await app.send('go');
  await app.see('› Yes');
  const joined = app.lines.map((line) => line.trim()).join('');
  expect(joined.replaceAll(' ', '')).toContain(command.replaceAll(' ', ''));
  expect(app.screen).toMatch(/always allow .*(session|project)\n +No, and/s);
  expect(app.screen).not.toContain('needs(');
});

test('a rewind keeps what an earlier undo said', async () => {
  const { app } = await chat([bash('echo 1 > f'), 'First.', 'Second.'], { rows: 30 });
  await app.send('one');
  await idle(app, 'First');
  await app.send('/undo');
  await app.see('› Yes');
  await app.type(KEYS.enter);
  await idle(app, 'Deleted f');
  await app.send('two');
  await idle(app, 'Second');
  await app.send('/rewind');
  await app.see('› two');
  await app.type(KEYS.enter);
  await app.see(/First.*Deleted f.*back to before "two"/s);
});

test('the footer counts a job, and the transcript shows its end', async () => {
  const job = 'until [ -e go ]; do sleep .05; done; echo Error: no disk; exit 3';
  const { app, project } = await chat([bash(job, { background: true }), 'Started.'], { columns: 120 });
  await app.send('go');
  await app.see(/Jobs +1 running.*Ask for anything.*· 1 job/s);
  project.write({ go: '' });
  await app.see(/✗ job 1 .*exited with 3.*\n {2}Error: no disk/);
  await app.until(() => !app.lines.at(-1).includes('job'));
});
