import { existsSync } from 'node:fs';
import { call, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

async function renamedAfterOneTurn() {
  const script = [call('write_file', { path: 'made', content: 'x' }), 'ok', 'again'];
  const { project, server } = await setup(script, { files: { 'before/kept': '' } });
  await project.run(['-p', 'first', '--working-dir', 'before']);
  project.sh('mv before after');
  return { project, server, tarn: (...args) => project.run(['--working-dir', 'after', ...args]) };
}

test.each(['--continue', '--resume'])('%s goes on in a folder that has been renamed', async (flag) => {
  const { project, server, tarn } = await renamedAfterOneTurn();
  const id = flag === '--resume' ? [project.journal()[0].sessionId] : [];
  expect(await tarn(flag, ...id, '-p', 'second')).toMatchObject({ code: 0, stdout: 'again\n' });
  expect(JSON.stringify(server.requests[2].body.messages)).toMatch(/first.*has moved from.*after.*second/);
});

test('undo works in a folder that has been renamed', async () => {
  const { project, tarn } = await renamedAfterOneTurn();
  const { code } = await tarn('undo');
  expect([code, existsSync(project.path('after/made'))]).toEqual([0, false]);
});
