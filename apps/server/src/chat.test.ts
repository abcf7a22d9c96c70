import { bash, call, embed, modelServer } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { useChromium } from '../test/pages.ts';
import { served } from '../test/served.ts';

const visit = useChromium();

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
  const waits = bash('echo waiting; until [ -e go ]; do sleep 0.05; done');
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
  const steered = page.waitForRequest(/steer$/);
  await say('and be brief');
  await steered;
  await page.reload();
  await see('waiting', '.observation');
  project.write({ go: '' });
  await see('Second answer.', '.answer');
  expect(await textOf('.prompt')).toBe('first\nsecond\nand be brief');
  expect((await textOf('.trace')).match(/So far so good/g)).toHaveLength(1);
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

test('/undo shows a preview, and changes the files only when it is confirmed', async () => {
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

test('a waiting message survives a reload, and a command that needs the turn to end says so', async () => {
  const { url, project } = await served([bash('echo waiting; until [ -e go ]; do sleep 0.05; done'), 'Done.']);
  const { page, say, see } = await visit(url);
  await say('go');
  await see('waiting', '.observation');
  await say('and be brief');
  await see('and be brief', '.sending');
  await page.reload();
  await see('and be brief', '.sending');
  await say('/undo');
  await see('cannot run during a turn', '[role=alert]');
  project.write({ go: '' });
  await see('and be brief', '.prompt');
});

test('/attempts runs from a new chat, which can then go on', async () => {
  const attempt = [bash('echo won > b.txt'), bash('cat b.txt'), call('task_done', { summary: 'Made it.' })];
  const { url, project } = await served([...attempt, 'Carrying on.']);
  const { page, say, see } = await visit(url);
  await say('/attempts 1 make b.txt');
  await page.getByLabel('A command that').fill('test -e b.txt');
  await page.keyboard.press('Enter');
  await see('Made it.', '.ending');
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
