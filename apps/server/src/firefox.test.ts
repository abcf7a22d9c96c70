import { FAILING_TEST } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { visitInFirefox } from '../test/firefox.ts';
import { served } from '../test/served.ts';

test('in Firefox, a task is done and undone', { timeout: 90_000 }, async () => {
  const { url, project } = await served(FAILING_TEST.script, { files: FAILING_TEST.files });
  const { say, see, click } = await visitInFirefox(url);
  await say('fix the failing test');
  await see('subtracted instead of adding', '.answer');
  await see('done', '.facts');
  expect(project.read('src/sum.js')).toContain('a + b');

  await say('/undo');
  await see('Will restore src/sum.js', '.command');
  await click('Yes');
  await see('Undid the changes to 1 file', '.trace');
  expect(project.read('src/sum.js')).toContain('a - b');
});
