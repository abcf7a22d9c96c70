import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { bash, call, FAILING_TEST, modelServer, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { visitInFirefox } from '../test/firefox.ts';
import { useChromium } from '../test/pages.ts';
import { served } from '../test/served.ts';

const FIX = [FAILING_TEST.script, { files: FAILING_TEST.files }] as const;
const visit = useChromium();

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
  await see('node --test: 1 failed', '.detail');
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
  await see('"function sum"', '.detail');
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
    page.locator('.sidebar [type=file]').setInputFiles({ name, buffer, mimeType: 'application/json' });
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

test("a file of Trae Agent's shows its reflection and its error, and is unfinished without an end", async () => {
  const written = (name) =>
    JSON.parse(
      readFileSync(new URL(`../../../packages/testkit/fixtures/trae-agent/${name}.json`, import.meta.url), 'utf8'),
    );
  const killed = written('killed');
  Object.assign(killed.agent_steps[0], { reflection: 'Try the other one.', error: 'The shell died.' });
  const { page, see, click } = await visit((await served([])).url);
  const open = (file) =>
    page
      .locator('.sidebar [type=file]')
      .setInputFiles({ name: 't.json', buffer: Buffer.from(JSON.stringify(file)), mimeType: 'application/json' });
  await open(killed);
  await see('unfinished', '.facts');
  await see('Try the other one.', '.reflection');
  await see('The shell died.', '.row.error');
  await click('Overview');
  await see('Tokens in\n4k', '.totals');
  await open(written('failed'));
  await see('The key was revoked.', '.result');
});

test('an export has its diffs and its search in Firefox', { timeout: 90_000 }, async () => {
  const { project } = await setup([bash("echo 'const a = 1;' > a.js"), bash('ls'), 'Done.']);
  await project.run(['-p', 'write the heron']);
  await project.run(['export', '-o', 'run.html']);
  const { page, see, click } = await visitInFirefox(pathToFileURL(project.path('run.html')));
  await see('+const a = 1;', '.line');
  await page.type('[aria-label="Search the steps"]', 'heron');
  await see('heron', '.user mark');
  await click('Review');
  await see('const', '.review .syntax-keyword');
  await click('Overview');
  await see('Timeline');
});

test('axe finds no serious fault in the steps, the review, the charts or a comparison', async () => {
  const { url, json } = await served(...FIX);
  const { sessionId } = await json('/chat', { message: 'fix the failing test' });
  const { page, seriousFaults } = await visit(url);
  for (const [place, sign, colorScheme] of [
    [`session/${sessionId}/steps/4`, '.line', 'dark'],
    [`session/${sessionId}/review`, '.review .line', 'light'],
    [`session/${sessionId}/overview`, '.chart', 'dark'],
    [`compare/${sessionId}/${sessionId}`, '.pair', 'light'],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.goto(`${url}#/${place}`);
    await page.waitForSelector(sign);
    expect(await seriousFaults()).toEqual([]);
  }
});

test('an exported file works alone, and text from models and tools stays text', async () => {
  const bystander = await modelServer([]);
  const markup = `</script><!--<script><img src="${bystander.url}/a.png"><b id="made">$& $'</b>`;
  const answer = `${markup}\n\n![chart](${bystander.url}/b.png) [run](javascript:void(0)) **bold** R&amp;D &#x3C;i&gt; \`&amp;\``;
  const { project } = await setup([call('read_file', { path: 'f' }), answer], { files: { f: markup } });
  await project.run(['-p', markup]);
  expect((await project.run(['export', '-o', 'run.html'])).code).toBe(0);

  const { page, see, click, textOf } = await visit(pathToFileURL(project.path('run.html')));
  await see(markup, '.observation');
  await click('Chat');
  await see(markup, '.answer');
  expect(await textOf('.prompt')).toBe(markup);
  expect(await textOf('.answer strong')).toBe('bold');
  await see('bold R&D <i> &amp;', '.answer');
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

  await click('Overview');
  await see('Step 2001', '.chart');
  const outline = await page.locator('.chart path').last().getAttribute('d');
  expect(outline).toMatch(/V0H1000.00V1000z$/);
  expect(outline.match(/M/g)).toHaveLength(1001);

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
    ['Review', '.line'],
    ['Overview', '.chart'],
    ['Compare', '.pair'],
  ]) {
    await click(view);
    if (view === 'Compare') await page.getByLabel('Right').selectOption({ index: 1 });
    await page.waitForSelector(sign);
    expect(await page.evaluate(overflowing)).toEqual([]);
  }
});
