import { readFileSync } from 'node:fs';
import { bash, embed, scratchProject, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { saveRules } from './save.ts';

const USER = '../home/.config/tarn/config.json';

test('ten agents that save at once lose nothing', async () => {
  const { project } = await setup((_, { messages }) =>
    messages.length > 1 ? 'ok' : bash(`node ${messages[0].content[0].text}`),
  );
  const turns = Array.from({ length: 10 }, async (_, n) => {
    const { agent } = await embed(project, { mode: 'ask', approvals: true });
    agent.on(
      'event',
      ({ type, callId }) =>
        type === 'approval_request' && agent.send({ type: 'approve', callId, allow: true, always: true }),
    );
    await agent.prompt(`f${n}`);
  });
  await Promise.all(turns);
  expect(JSON.parse(project.read(USER)).projects[project.cwd].allow.sort()).toEqual(
    turns.map((_, n) => `run(node f${n})`),
  );
});

test('saving one key leaves the rest of the file as it was', async () => {
  const start =
    '{\r\n\t// mine\r\n\t"odd": 1,\r\n\t"model_providers": { "groq": { "api_key": "${TOKEN}" } },\r\n\t"max_steps": 5';
  const project = scratchProject({ [USER]: `${start}\r\n}\r\n` });
  await saveRules(project.path(USER), '/p', ['run(a)', 'run(b)']);
  expect(project.read(USER).startsWith(start)).toBe(true);
  expect((await project.run(['show-config'], { env: { TOKEN: 'gsk_0123456789abcdefghijklmnop' } })).stdout).toMatch(
    /groq.api_key +\*{4}mnop/,
  );
});

test.each([
  ['{\n"permissions": {"deny": ["run(rm)"]}\n"max_steps": 1}', 'config.json:3'],
  ['{\n"permissions": {"deny": ["rm"]}}', 'a rule is run(COMMAND)'],
  ['{\n"permissions": {"denny": ["run(rm)"]}}', 'denny'],
])('broken rules stop Tarn: %j', async (text, message) => {
  const { project } = await setup([], { files: { [USER]: text } });
  expect(await project.run(['-p', 'hi'])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('a broken file is never overwritten', async () => {
  const project = scratchProject({ f: '{"a": ' });
  await expect(saveRules(project.path('f'), '/p', ['run(a)'])).rejects.toThrow('f:1');
  expect(readFileSync(project.path('f'), 'utf8')).toBe('{"a": ');
});
