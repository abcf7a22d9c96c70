// The page shows what is so, whatever happens to the connection, the provider or Tarn.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { bash, call, setup } from '@tarn/testkit/vitest';
import { expect, onTestFinished, test } from 'vitest';
import { PATIENCE_MS, useChromium } from '../test/pages.ts';
import { served, serveIn } from '../test/served.ts';

const visit = useChromium();
const ASKING = { args: ['--mode', 'ask'] };
const WRITE = call('write_file', { path: 'a.txt', content: 'hello\n' });
const touching = (...names) => ({
  calls: names.map((name) => ({ name: 'bash', input: { command: `touch ${name}` } })),
});

/** Stands between the browser and the server, as a forwarded port does. */
async function tunnelTo(url) {
  const sockets = new Set();
  let isUp = true;
  const tunnel = createServer((near) => {
    if (!isUp) return void near.destroy();
    const far = connect(Number(url.port), url.hostname);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  await once(tunnel.listen(0, '127.0.0.1'), 'listening');
  function cut() {
    isUp = false;
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    cut();
    tunnel.close();
  });
  const mend = () => {
    isUp = true;
  };
  return { url: `http://127.0.0.1:${tunnel.address().port}/${url.search}`, cut, mend };
}

test('after a dropped connection the page catches up, and shows the question that came meanwhile', async () => {
  let answer: () => void;
  const isAllowedToAnswer = new Promise<void>((resolve) => {
    answer = resolve;
  });
  const { url, json, project } = await served((n) => (n ? 'Done.' : isAllowedToAnswer.then(() => WRITE)), ASKING);
  const tunnel = await tunnelTo(url);
  const { say, see, click } = await visit(tunnel.url);
  await say('go');
  await see('Waiting for the model');
  tunnel.cut();
  await see('reconnecting', '.facts');
  answer();
  await expect.poll(() => json('/sessions'), { timeout: PATIENCE_MS }).toMatchObject([{ state: 'asking' }]);
  tunnel.mend();
  await click('Allow');
  await see('done', '.facts');
  expect(project.read('a.txt')).toBe('hello\n');
});

test('the title of a hidden tab tells of a question, and many tabs do not block each other', async () => {
  const { url, json, api } = await served(['Hi.', WRITE, 'Done.'], ASKING);
  const { sessionId } = await json('/chat', { message: 'hello', approvals: true });
  const { page, see, click } = await visit(`${url}#/session/${sessionId}`);
  await see('Hi.', '.answer');
  await page.evaluate(() => {
    for (let n = 0; n < 6; n++) open(location.href);
    Object.defineProperty(document, 'hidden', { value: true });
    document.dispatchEvent(new Event('visibilitychange'));
  });
  await api('/chat/stream', { message: 'write it', sessionId });
  await expect.poll(() => page.title(), { timeout: PATIENCE_MS }).toContain('Needs approval');
  await click('Allow');
  await expect.poll(() => page.title(), { timeout: PATIENCE_MS }).toBe('hello · Tarn');
});

test('calls behind a question are queued, and after a kill none of them is said to run', async () => {
  const { url, child, project } = await served([touching('a', 'b', 'c')], ASKING);
  const { page, say, see, textOf } = await visit(url);
  await say('go');
  await see('waiting for approval\nqueued\nqueued', '.action .outcome');
  child.kill('SIGKILL');
  await see('reconnecting', '.facts');

  const again = await visit(`${(await serveIn(project)).url}${new URL(page.url()).hash}`);
  await again.see('cut off, outcome unknown\nnot run\nnot run', '.action .outcome');
  await again.see('killed', '.facts');
  await again.see('killed', '.item');
  await again.see('stopped in the middle of this turn', '.reason');
  expect(await textOf('main')).toContain('reconnecting');
});

test('a turn that runs in a terminal is not taken for a killed one, until it is', async () => {
  const { url, project } = await served([bash('sleep 984')]);
  const terminal = project.start(['-p', 'go']);
  const { page, see } = await visit(url);
  await see('open in another Tarn', '.item');
  await page.locator('.item').click();
  await see('open in another Tarn', '.facts');
  await see('running', '.action .outcome');
  terminal.kill('SIGKILL');
  await see('killed', '.facts');
  await see('cut off', '.action .outcome');
  for (const title of ['.step .task', '.outline .task']) await see('sleep 984: cut off', title);
});

test('the chat stays at its end from turn to turn, but lets the reader scroll away', async () => {
  const turns = [1, 2, 3, 4, 5, 6];
  const script = turns.flatMap((turn) => [bash(`echo ${turn} >> f.py`), bash('ls'), `Turn ${turn}.`]);
  const { url } = await served([...script, { delayMs: 60_000 }], {
    files: { 'f.py': 'one = 1\ntwo = 2\nthree = 3\nfour = 4\n' },
  });
  const { page, say, see } = await visit(url, { viewport: { width: 1200, height: 800 } });
  const scroller = page.locator('.talk .scroller');
  const distanceToEnd = () => scroller.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  for (const turn of turns) {
    await say('go');
    await see(`Turn ${turn}.`);
    await see('done', '.facts');
    await expect.poll(() => page.locator('.ending').count(), { timeout: PATIENCE_MS }).toBe(turn);
    await expect.poll(distanceToEnd, { timeout: PATIENCE_MS }).toBeLessThan(2);
  }
  await say('go');
  await see('Waiting for the model');
  await scroller.hover();
  await page.mouse.wheel(0, -200);
  await see('Latest', '.dock');
});

test('a provider that hangs shows how long it has been silent, also after a reload', async () => {
  const { url } = await served([{ text: 'So far', fault: 'pings' }, { delayMs: 60_000 }]);
  const { page, say, see, click, textOf } = await visit(url);
  await say('one');
  await see('Writing · nothing new for');
  await page.reload();
  await page.locator('.step .working').waitFor();
  expect(await textOf('.step .working')).toMatch(/nothing new for \d+ s/);
  await click('Stop');
  await see('interrupted', '.facts');
  await say('two');
  await see('Waiting for the model · ');
});

test('a failed run opens on its reason in every view, and the list shows and filters by outcome', async () => {
  const refusal = { status: 401, error: { type: 'authentication_error', message: 'invalid x-api-key' } };
  const { project } = await setup(['Fine.', refusal]);
  for (const prompt of ['a good run', 'a bad run']) await project.run(['-p', prompt]);
  const { page, see, click, textOf } = await visit((await serveIn(project)).url);
  await see('failed\ndone', '.item .status');
  await page.getByLabel('Outcome').selectOption('failed');
  expect(await textOf('.item > span')).toBe('a bad run');
  await page.locator('.item').click();
  for (const view of ['Chat', 'Steps', 'Overview']) {
    await click(view);
    await see('invalid x-api-key', '.reason');
  }
});

test('a tab from before a restart says so in plain words, and so does its reload', async () => {
  const { url, child, project } = await served([]);
  const { page, see, seriousFaults } = await visit(url);
  await see('What shall we work on?');
  child.kill('SIGINT');
  await child.done;
  await serveIn(project, ['--port', url.port]);
  await see('Tarn has been started again', '[role=alert]');
  await page.reload();
  await see('This address does not open Tarn', 'h1');
  expect(await seriousFaults()).toEqual([]);
});
