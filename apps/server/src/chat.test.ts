import { bash, call, embed, modelServer, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { useChromium } from '../test/pages.ts';
import { served, serveIn } from '../test/served.ts';

const visit = useChromium();
const WAIT = 'echo waiting; until [ -e go ]; do sleep 0.05; done';

test('an approval and unsent text survive a reload; a refusal tells the model why', async () => {
  const write = (path) => call('write_file', { path, content: 'hello\n' });
  const { url, project, server } = await served([write('a.txt'), write('b.txt'), 'Understood.'], {
    args: ['--mode', 'ask'],
  });
  const { page, say, see, click } = await visit(url);
  await say('write two files');
  await see('+hello', '.approval');
  await page.getByLabel('Message').fill('half a thought');
  await page.reload();
  await see('a.txt', '.approval');
  expect(await page.getByLabel('Message').inputValue()).toBe('half a thought');
  expect(() => project.read('a.txt')).toThrow();

  await click('Allow');
  await see('b.txt', '.approval');
  await page.getByLabel('What to do instead').fill('one is enough');
  await click('Deny');
  await see('Understood.', '.answer');
  expect(project.sh('ls')).toBe('a.txt');
  expect(JSON.stringify(server.requests.at(-1).body)).toContain('one is enough');
});

test('a reply in progress survives a reload, stops, and the chat goes on and can be steered', async () => {
  const waits = bash(WAIT);
  const { url, project, server } = await served([{ text: 'So far so good', fault: 'pings' }, waits, 'Second answer.']);
  const { page, say, see, click, textOf } = await visit(url);
  await say('first');
  await see('So far so good');
  await page.reload();
  await see('So far so good');
  await click('Stop');
  await see('interrupted', '.ending');

  await say('second');
  await see('waiting', '.observation');
  const steered = page.waitForResponse(/messages$/);
  await say('and be brief');
  await steered;
  await page.reload();
  await see('waiting', '.observation');
  project.write({ go: '' });
  await see('Second answer.', '.answer');
  expect(await textOf('.prompt')).toBe('first\nsecond\nand be brief');
  expect((await textOf('.trace .content')).match(/So far so good/g)).toHaveLength(1);
  expect(JSON.stringify(server.requests.at(-1).body)).toContain('and be brief');
});

test('a session that another Tarn has open is followed, through a rewind, and cannot be written to', async () => {
  const { url, project } = await served(['Kept.', 'Dropped.', 'Retold.']);
  const { agent, events } = await embed(project);
  for (const text of ['one', 'two']) await agent.prompt(text);
  const { page, see, say, textOf } = await visit(`${url}#/session/${agent.info.sessionId}`);
  await see('Dropped.');
  await agent.send({ type: 'rewind', to: events.find(({ text }) => text === 'two').id });
  await agent.prompt('three');
  await see('Retold.');
  expect(await textOf('.answer .content')).toBe('Kept.\nRetold.');

  await say('four');
  await see('open in another Tarn', '[role=alert]');
  expect(await page.getByLabel('Message').inputValue()).toBe('four');
});

test('a command in a new chat holds for its first turn, and is not sent to the model', async () => {
  const { url, server } = await served([call('write_file', { path: 'a.txt', content: 'hello\n' })]);
  const { page, say, see } = await visit(url);
  await say('/mode');
  await page.getByRole('button', { name: /^ask / }).click();
  await see('Now in ask mode', '.command');
  await say('write it');
  await see('+hello', '.approval');
  expect(JSON.stringify(server.requests[0].body.messages)).not.toContain('/mode');
});

test('/undo and /redo show a preview, and change the files only when it is confirmed', async () => {
  const { url, project } = await served([bash('echo 2 > f'), 'Done.'], { files: { f: '1\n' } });
  const { say, see, click } = await visit(url);
  await say('go');
  await see('2 steps', '.ending');
  await say('/undo');
  await see('Will restore f', '.command');
  await click('Cancel');
  expect(project.read('f')).toBe('2\n');
  await say('/undo');
  await click('Yes');
  await see('Undid the changes to 1 file', '.trace');
  expect(project.read('f')).toBe('1\n');
  await say('/redo');
  await see('+2', '.command .diff');
  await click('Yes');
  await see('Redid the changes to 1 file', '.trace');
  expect(project.read('f')).toBe('2\n');
});

test('a preview is void once a terminal has undone that turn', async () => {
  const { url, project } = await served([bash('echo 2 > f'), 'Done.'], { files: { f: '1\n' } });
  const { page, say, see } = await visit(url);
  await say('go');
  await see('done', '.facts');
  await say('/undo');
  await see('Will restore f', '.command');
  expect((await project.run(['undo'])).code).toBe(0);
  await see('Undid the changes to 1 file', '.trace');
  await see('has changed since that preview', '.command');
  expect(await page.getByRole('button', { name: 'Yes' }).count()).toBe(0);
});

test('/rewind gives the prompt back, and money spent stays spent, also after a reload', async () => {
  const costly = (text) => ({ text, usage: { input: 100_000, output: 0 } });
  const { url } = await served([costly('Kept.'), costly('Dropped.')]);
  const { page, say, see, click, textOf } = await visit(url);
  await say('one');
  await see('done', '.facts');
  await say('two');
  await see('2 steps', '.facts');
  await see('done', '.facts');
  const [cost] = (await textOf('.facts')).match(/\$[\d.]+/);
  await say('/rewind');
  await click('two');
  await see(`1 step · ${cost}`, '.facts');
  expect(await page.getByLabel('Message').inputValue()).toBe('two');
  await page.reload();
  await see(`1 step · ${cost}`, '.facts');
});

test('a command that needs the turn to end waits for that, also through a reload', async () => {
  const { url, project } = await served([bash(`echo 2 > f; ${WAIT}`), 'Done.'], { files: { f: '1\n' } });
  const { page, say, see } = await visit(url);
  await say('go');
  await see('waiting', '.observation');
  await say('/undo');
  await see('After this turn', '.waiting');
  await page.reload();
  await see('/undo', '.waiting');
  project.write({ go: '' });
  await see('Will restore f', '.command');
});

test('waiting messages survive another view, a reload and a second tab, and Stop keeps them', async () => {
  const { url, server } = await served([bash(WAIT), 'Read it.']);
  const { page, say, see, click, textOf } = await visit(url);
  await say('go');
  await see('waiting', '.observation');
  const notes = ['one', 'two', 'three', 'four', 'five', 'six', 'seven'];
  for (const note of notes) await say(note);
  await see(notes.join('\n'), '.waiting .words');
  await click('Steps');
  await click('Chat');
  await page.reload();
  await see(notes.join('\n'), '.waiting .words');
  const second = await visit(page.url());
  await second.see(notes.join('\n'), '.waiting .words');

  await click('Stop');
  await see('interrupted', '.facts');
  await second.see(notes.map(() => 'Not sent').join('\n'), '.waiting .status');
  expect(await textOf('.waiting .words')).toBe(notes.join('\n'));
  expect(server.requests).toHaveLength(1);

  await page.getByRole('button', { name: 'Edit' }).first().click();
  await expect.poll(() => page.getByLabel('Message').inputValue()).toBe('one');
  await second.page.getByRole('button', { name: 'Send now' }).last().click();
  await see('Read it.', '.answer');
  expect(await textOf('.prompt')).toBe('go\nseven');
});

test('a message that a hook must see waits for a turn of its own, and one that the hook stops is kept', async () => {
  const { project, server } = await setup([bash(WAIT), 'First.', 'Second.']);
  project.configure({ hooks: { prompt: [{ command: 'if grep -q forbidden; then echo no; exit 2; fi' }] } });
  const { say, see, textOf } = await visit((await serveIn(project)).url);
  await say('go');
  await see('waiting', '.observation');
  await say('next');
  await say('forbidden');
  await see('next\nforbidden', '.waiting .words');
  project.write({ go: '' });
  await see('A hook stopped this prompt', '.reason');
  await see('Not sent', '.waiting');
  expect([await textOf('.prompt'), await textOf('.waiting .words')]).toEqual(['go\nnext', 'forbidden']);
  expect(server.requests).toHaveLength(3);
});

test('a double click on Deny answers one question, and the focus goes to the message', async () => {
  const calls = ['a', 'b'].map((path) => ({ name: 'write_file', input: { path, content: 'hello\n' } }));
  const { url, project } = await served([{ calls: [calls[0]] }, { calls: [calls[1]] }, 'Done.'], {
    args: ['--mode', 'ask'],
  });
  const { page, say, see, click } = await visit(url);
  await say('go');
  await page.getByRole('button', { name: 'Deny' }).click();
  await page.locator('.approval', { has: page.getByText('b', { exact: true }) }).waitFor();
  // The second half of the double click comes when the next question is there.
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await click('Allow');
  await see('Done.', '.answer');
  expect(project.sh('ls')).toBe('b');
  expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe('Message');
});

test('@ completes and attaches a file, an image goes along, and a long paste is folded', async () => {
  const files = { 'docs/my notes.md': 'the plan', 'a.txt': 'alpha', 'data.txt': 'other' };
  const { url, server } = await served(() => 'Seen.', { files });
  const { page, see, textOf } = await visit(url, { permissions: ['clipboard-read', 'clipboard-write'] });
  await page.getByLabel('Message').pressSequentially('read @note');
  await see('docs/my notes.md', '.suggestions');
  await page.keyboard.press('Tab');
  await page.keyboard.type('and @gone.txt and @a.txt');
  await see('data.txt', '.suggestions');
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 20, height: 20 } });
  await page.locator('.composer [type=file]').setInputFiles({ name: 'shot.png', mimeType: 'image/png', buffer });
  await page.locator('.attached img').waitFor();
  await page.keyboard.press('Enter');
  await see('done', '.facts');
  expect(await textOf('.prompt')).toContain('read @"docs/my notes.md" and @gone.txt and @a.txt');
  await see('no such file: gone.txt', '.notice');
  const sent = JSON.stringify(server.requests[0].body.messages);
  for (const part of ['the plan', 'alpha', buffer.toString('base64')]) expect(sent).toContain(part);

  const rows = Array.from({ length: 5000 }, (_, n) => `row ${n}`).join('\n');
  await page.evaluate((text) => navigator.clipboard.writeText(text), rows);
  await page.keyboard.press('Control+V');
  await page.keyboard.press('Enter');
  await see('2 steps', '.facts');
  expect(await textOf('.prompt')).not.toContain('row 4999');
  await page.locator('.prompt button').click();
  await see('row 4999', '.prompt');
});

test('the header shows the mode and the model, and changes them', async () => {
  const { url, server } = await served(['Hi.']);
  const { page, say, see, click, textOf } = await visit(url);
  await click('auto mode');
  await page.getByRole('button', { name: /^read-only / }).click();
  await say('/model claude-haiku-4-5');
  await see('read-only mode\nclaude-haiku-4-5', '.setting');
  await page.reload();
  await see('read-only mode\nclaude-haiku-4-5', '.setting');
  await say('!echo from the user');
  await see('from the user', '.remark');
  await say('hello');
  await see('Hi.', '.answer');
  expect(server.requests.map(({ body }) => body.model)).toEqual(['claude-haiku-4-5']);
  expect(await textOf('.prompt')).toBe('hello');
});

test('a job shows with a link to its port, until it is ended', async () => {
  const listen = `node -e "require('http').createServer((_, reply) => reply.end('from the job')).listen(0, '127.0.0.1')"`;
  const { url } = await served([bash(listen, { background: true }), 'Started.']);
  const { page, say, see, click } = await visit(url);
  await say('go');
  await see('done', '.facts');
  await page.reload();
  const link = new URL(await page.locator('.jobs a').getAttribute('href'));
  expect(await (await fetch(`http://127.0.0.1:${link.port}`)).text()).toBe('from the job');
  await click('End job 1');
  await page.locator('.jobs').waitFor({ state: 'detached' });
});

test('/attempts runs from a new chat, which can then go on', async () => {
  const attempt = [bash('echo won > b.txt'), bash('cat b.txt'), 'Made it.'];
  const { url, project } = await served([...attempt, 'Carrying on.']);
  const { page, say, see } = await visit(url);
  await say('/attempts 1 make b.txt');
  await page.getByLabel('A command that').fill('test -e b.txt');
  await page.keyboard.press('Enter');
  await see('Made it.', '.answer');
  await see('done', '.facts');
  expect(project.read('b.txt')).toBe('won\n');
  await say('more');
  await see('Carrying on.', '.answer');
});

test("a job's question shows between turns, and closes when it is answered", async () => {
  const service = await modelServer([]);
  const connect = `until [ -e go ]; do sleep .05; done; curl --noproxy '' ${service.url}`;
  const { url, project } = await served([bash(connect, { background: true }), 'Started.']);
  const { page, say, see, click } = await visit(url);
  await say('go');
  await see('done', '.ending');
  project.write({ go: '' });
  await see('Allow job 1', '.approval');
  await click('Deny');
  await page.locator('.approval').waitFor({ state: 'detached' });
  expect(service.requests).toEqual([]);
});
