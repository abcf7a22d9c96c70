import { bash, call } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { useChromium } from '../test/pages.ts';
import { served } from '../test/served.ts';

const visit = useChromium();
const REFUSAL = { status: 401, error: { message: 'The key was revoked.' } };

async function searching(script, prompts) {
  const { url, project } = await served(script);
  for (const [index, prompt] of prompts.entries()) await project.run([...(index ? ['-c'] : []), '-p', prompt]);
  const tools = await visit(`${url}#/session/${project.journal()[0].sessionId}/steps`);
  const { page } = tools;
  const isInView = (mark) => {
    const { x, y, width, height } = mark.getClientRects()[0];
    return document.elementFromPoint(x + width / 2, y + height / 2) === mark;
  };
  /** The current hit with the text around it, once it can be seen. */
  async function currentHit() {
    const mark = page.locator('mark[data-current]');
    await expect.poll(() => mark.evaluate(isInView)).toBe(true);
    return mark.evaluate((element) => element.textContent + (element.nextSibling?.textContent?.slice(0, 3) ?? ''));
  }
  async function expectHit(query, where) {
    await page.getByLabel('Search the steps').fill(query);
    await expect.poll(async () => (await tools.textOf(`${where} mark[data-current]`)).toLowerCase()).toBe(query);
    await currentHit();
  }
  return { ...tools, expectHit, currentHit };
}

test('a hit is opened, marked and scrolled to, wherever it is', async () => {
  const subagent = [call('agent', { prompt: 'look around' }), bash('echo wal$((1))rus'), 'Nothing.'];
  const long = call('write_file', { path: 'n.txt', content: `${'line\n'.repeat(400)}narwhal\n` });
  const farDown = bash('seq 150; echo ot$((0))ter 1; seq 150; echo ot$((0))ter 2');
  const script = [
    ...subagent,
    long,
    bash('touch $(echo muskox | rev)'),
    farDown,
    'It is **quite** done.',
    bash('echo ot0ter 3'),
    REFUSAL,
  ];
  const { page, expectHit, currentHit, see } = await searching(script, ['mind the Heron', 'and the egret']);
  await expectHit('heron', '.user');
  await expectHit('egret', '.user');
  await expectHit('revoked', '.result');
  await expectHit('wal1rus', '.subagent');
  await expectHit('narwhal', '.detail');
  await expectHit('xoksum', '.detail');
  await see('xoksum', '.changes mark');
  await expectHit('quite', '.answer');
  await expectHit('ot0ter', '.observation');
  await see('2 of 6 steps');
  for (const next of ['ot0ter 2', 'ot0ter 3']) {
    await page.keyboard.press('Enter');
    await expect.poll(currentHit).toContain(next);
  }
});

test('a run that took no step still has its prompt and its error', async () => {
  const { expectHit, see } = await searching([REFUSAL], ['mind the heron']);
  await see('No step was taken');
  await expectHit('revoked', '.result');
  await expectHit('heron', '.user');
});
