import { bash, call } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { useChromium } from '../test/pages.ts';
import { served } from '../test/served.ts';

const visit = useChromium();

test('on a low screen, the answers to a long question and Stop are in reach', async () => {
  const content = 'a line\n'.repeat(80);
  const path = 'a/folder/with/quite/a/long/name/and/a/file.txt';
  const { url } = await served([call('write_file', { path, content })], { args: ['--mode', 'ask'] });
  const { page, say, see } = await visit(url);
  await say('go');
  await see('Allow write_file?', '.approval');
  await say('a waiting message');
  for (const [width, height] of [
    [667, 320],
    [320, 480],
  ]) {
    await page.setViewportSize({ width, height });
    for (const name of ['Allow', 'Deny', 'Stop']) {
      const isOnTop = await page.getByRole('button', { name, exact: true }).evaluate((button) => {
        const { left, right, top, bottom } = button.getBoundingClientRect();
        return [top + 2, bottom - 2].every((y) => document.elementFromPoint((left + right) / 2, y) === button);
      });
      expect(isOnTop, `${name} at ${width}×${height}`).toBe(true);
    }
    expect((await page.locator('.approval .asked').boundingBox()).height).toBeGreaterThan(60);
  }
});

test('axe-core finds no serious fault in the chat and the list, light or dark', { timeout: 90_000 }, async () => {
  const plan = call('todo', { items: [{ text: 'Write the file', status: 'in_progress' }] });
  const write = call('write_file', { path: 'a.txt', content: 'hello\n'.repeat(60) });
  const failure = { status: 401, error: { message: 'invalid x-api-key' } };
  const script = [plan, bash('sleep 983', { background: true }), write, failure];
  const { url } = await served(script, { args: ['--mode', 'ask'] });
  const { page, say, see, click, seriousFaults } = await visit(url, { reducedMotion: 'reduce' });
  async function checkBothThemes() {
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      expect(await seriousFaults()).toEqual([]);
    }
  }

  await page.getByLabel('Message').fill('/');
  await see('/undo', '.suggestions');
  await checkBothThemes();

  await say('go');
  await see('a.txt', '.approval');
  await say('/compact');
  await see('/compact', '.waiting');
  await checkBothThemes();

  await click('Allow');
  await see('failed', '.item');
  await say('/undo');
  await see('a.txt', '.command');
  await checkBothThemes();
});
