import { pathToFileURL } from 'node:url';
import { bash, call, embed, FAILING_TEST, modelServer, setup } from '@tarn/testkit/vitest';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../test/browser.ts';
import { served } from '../test/served.ts';

const FIX = [FAILING_TEST.script, { files: FAILING_TEST.files }] as const;
let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
}, 60_000);
afterAll(() => browser?.close());

/** The test fails if the page throws, or if its own policy has to stop something. */
async function visit(url, options?) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
  const faults = [];
  page.setDefaultTimeout(15_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(String(url));
  const textOf = (selector) =>
    page
      .locator(selector)
      .allInnerTexts()
      .then((texts) => texts.join('\n'));
  return {
    page,
    textOf,
    see: (text, selector = 'main') => expect.poll(() => textOf(selector), { timeout: 15_000 }).toContain(text),
    click: (name) =>
      page
        .getByRole('button', { name, exact: true })
        .or(page.getByRole('link', { name, exact: true }))
        .click(),
    async say(text) {
      await page.getByLabel('Message').fill(text);
      await page.keyboard.press('Enter');
    },
  };
}

test('a chat shows the trace, and then each step with its request, search and charts', async () => {
  const { url, project, server } = await served(...FIX);
  const { page, say, see, click, textOf } = await visit(url);
  await say('fix the failing test');
  await see('subtracted instead of adding', '.answer');
  expect(project.read('src/sum.js')).toContain('a + b');
  expect(await textOf('.step:first-of-type')).toMatch(
    /Thought\s+See it fail first.*Action\s+bash.*Input\s+command: node --test.*Observation/s,
  );
  await see('src/sum.js', '[aria-label="Changed files"]');

  await click('Steps');
  await see('Checking the current behaviour', '.detail');
  for (const key of 'jjj') await page.keyboard.press(key);
  await see('a + b', '.detail .added');
  await click('Request');
  await see('7 messages', '.request');
  await page.getByText('System prompt').click();
  await see(server.requests[3].body.system.at(-1).text.trim(), '.request');

  await page.keyboard.press('/');
  await page.keyboard.type('REDUCE((a');
  await see('2 of 6 steps');
  await see('reduce((a', 'mark');

  await click('Overview');
  await see('Cost so far');
  await page.getByRole('slider', { name: 'Timeline' }).focus();
  for (const key of ['Home', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  await see('Searching the code', '.detail');
});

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

test('sessions from the terminal are listed and searched, and attempts are compared', async () => {
  const attempt = (word, summary) => [bash('ls'), bash(`echo ${word}`), call('task_done', { summary })];
  const { url, project } = await served([...attempt('left', 'One way.'), ...attempt('right', 'Another way.'), 'Hi.']);
  await project.run(['run', 'the task', '--attempts', '2', '--concurrency', '1']);
  const { page, see, click, textOf } = await visit(url);
  await click('Compare 2 attempts');
  await see('One way.', '[aria-label="First run"]');
  await see('Another way.', '[aria-label="Second run"]');
  await see('first differ at step 2');
  await page.locator('.parting summary').click();
  await see('Observation\nleft\nObservation\nright', '.parting .observation');

  await project.run(['-p', 'a greeting']);
  await see('a greeting', '.sidebar');
  await page.getByLabel('Search the sessions').fill('GREET');
  expect(await textOf('.item > span')).toBe('a greeting');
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

test("a subagent's steps nest under its call, and the plan and a command's changes show", async () => {
  const plan = call('todo', { items: [{ text: 'Make the file', status: 'in_progress' }] });
  const job = [call('agent', { prompt: 'look around' }), call('list_files'), 'Nothing here.'];
  const { url } = await served([plan, ...job, bash('echo made > made.txt'), 'Done.']);
  const { page, say, see, click, textOf } = await visit(url);
  await say('go');
  await see('Done.', '.answer');
  await see('Make the file', '.plan');
  await see('made.txt', '.changes');
  await page.locator('.subagent summary').first().click();
  await see('list_files', '.subagent');
  await click('Steps');
  await page.locator('.finder .outline a').last().click();
  await click('Request');
  await see('7 messages', '.request');
  expect(await textOf('.request')).not.toContain('list_files');
});

test('a Trae trajectory opens from disk however it was saved, and other files are refused', async () => {
  const step = {
    llm_response: {
      content: 'Café first.',
      tool_calls: [{ call_id: 'c', name: 'bash', arguments: { command: 'ls' } }],
    },
    tool_results: [{ call_id: 'c', success: true, result: 'menu.txt' }],
  };
  const json = JSON.stringify(
    { task: 'Read the menu', start_time: '2025-07-01T10:00:00', agent_steps: [step] },
    null,
    2,
  );
  const { page, see, click } = await visit((await served([])).url);
  const open = (name, buffer) =>
    page.locator('[type=file]').setInputFiles({ name, buffer, mimeType: 'application/json' });
  for (const encoding of ['utf8', 'utf16le']) {
    await open(`${encoding}.json`, Buffer.from(`\ufeff${json.replaceAll('\n', '\r\n')}`, encoding));
    await see(`${encoding}.json`, '.item[aria-current=true]');
    await see('Café first.', '.thought');
    await see('menu.txt', '.observation');
  }
  await click('Compare');
  await page.getByLabel('Right').selectOption({ label: 'utf8.json' });
  await see('Both runs make the same calls');
  await open('cut.json', Buffer.from(json.slice(0, 50)));
  await see('Cannot open cut.json: it is not JSON');
  await open('other.json', Buffer.from('{"name": "x"}'));
  await see('not a Trae trajectory');
});

test('an exported file works alone, and text from models and tools stays text', async () => {
  const bystander = await modelServer([]);
  const markup = `</script><!--<script><img src="${bystander.url}/a.png"><b id="made">$& $'</b>`;
  const answer = `${markup}\n\n![chart](${bystander.url}/b.png) [run](javascript:void(0)) **bold**`;
  const { project } = await setup([call('read_file', { path: 'f' }), answer], { files: { f: markup } });
  await project.run(['-p', markup]);
  expect((await project.run(['export', '--format', 'html', '-o', 'run.html'])).code).toBe(0);

  const { page, see, click, textOf } = await visit(pathToFileURL(project.path('run.html')));
  await see(markup, '.observation');
  await click('Chat');
  await see(markup, '.answer');
  expect(await textOf('.prompt')).toBe(markup);
  expect(await textOf('.answer strong')).toBe('bold');
  expect(await page.locator('img, #made, [href^=javascript], textarea').count()).toBe(0);
  await click('Overview');
  await see('Timeline');
  expect(bystander.requests).toEqual([]);
});

test('a long session draws only what is in view, and downloads as a file', async () => {
  const { url, project } = await served([call('list_files'), 'The end.']);
  await project.run(['-p', 'go']);
  project.stretchJournal(2000);
  const { page, see, click } = await visit(url);
  await page.locator('.item').click();
  await see('The end.', '.answer');
  await click('Steps');
  await page.locator('.finder .outline').evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await see('2001', '.outline');
  expect(await page.locator('.outline a').count()).toBeLessThan(50);

  const download = page.waitForEvent('download');
  await click('Export');
  await (await download).saveAs(project.path('saved.html'));
  await (await visit(pathToFileURL(project.path('saved.html')))).see('2001 steps');
});

test('every view fits a phone, and the theme follows the system until one is chosen', async () => {
  const { url, json } = await served(...FIX);
  await json('/chat', { message: `fix ${'the_failing_test_'.repeat(20)}` });
  const { page, click, see } = await visit(url, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const dark = await background();
  await click('Menu');
  await page.getByLabel('Theme').selectOption('light');
  await page.locator('.item').click();
  await page.reload();
  await see('subtracted');
  expect([dark, await background()]).toEqual(['rgb(18, 23, 27)', 'rgb(255, 255, 255)']);

  const overflowing = () =>
    [...document.querySelectorAll('main, .bar, .scroller, .detail')]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.className);
  for (const [view, sign] of [
    ['Chat', '.trace'],
    ['Steps', '.detail'],
    ['Overview', '.chart'],
    ['Compare', '.pair'],
  ]) {
    await click(view);
    if (view === 'Compare') await page.getByLabel('Right').selectOption({ index: 1 });
    await page.waitForSelector(sign);
    expect(await page.evaluate(overflowing)).toEqual([]);
  }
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
