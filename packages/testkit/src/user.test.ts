import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bash, call, chat, setup, start, USERS } from './vitest.ts';

describe.each(USERS)('as %s', (user) => {
  const isRoot = user === 'root';
  const script = [call('write_file', { path: 'src/new', content: 'x' }), 'Written.'];
  const options = { user, files: { 'src/old': 'x' } };
  const writtenByRoot = (project) => statSync(project.path('src/new')).uid === 0;

  test('the command line runs as that user', async () => {
    const { project } = await setup(script, options);
    expect((await project.run(['-p', 'go'])).code).toBe(0);
    expect(writtenByRoot(project)).toBe(isRoot);
  });

  test('the chat runs as that user', async () => {
    const { project, app } = await chat(script, options);
    await app.send('go');
    await app.see('Written.');
    expect(writtenByRoot(project)).toBe(isRoot);
  });

  test('an embedded agent runs as that user', async () => {
    const { project, agent, events } = await start(script, options);
    expect(await agent.prompt('go')).toMatchObject({ status: 'done', sessionId: agent.info.sessionId });
    expect(events.at(-1).type).toBe('result');
    expect(writtenByRoot(project)).toBe(isRoot);
  });

  test('a sandboxed command can change what the test has made', async () => {
    const { project, agent } = await start([bash('mv src/old made/; id -u > uid'), 'Moved.'], {
      ...options,
      before: 'mkdir made',
    });
    await agent.prompt('go');
    expect(project.read('made/old')).toBe('x');
    expect(project.read('uid') === '0\n').toBe(isRoot);
  });

  test('bad options reject with their fault', async () => {
    await expect(start([], { user, options: { resume: 'nothing' } })).rejects.toMatchObject({ fault: 'no_session' });
  });
});
