import { bash, embed, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const systemOf = ({ body }) => body.system[0].text;

test("a system prompt replaces Tarn's guidance, and an appended one comes last", async () => {
  const { project, server } = await setup(['ok'], {
    files: { 'p.txt': '\ufeffReview only.\r\n', 'AGENTS.md': 'Ours.' },
  });
  await project.run(['-p', 'go', '--system-prompt-file', 'p.txt', '--append-system-prompt', 'In French.']);
  expect(systemOf(server.requests[0])).toMatch(/^Review only\.\n\nWhen this session.*Ours\.\n\nIn French\.$/s);
});

test('a system prompt that is given to a resumed session takes effect', async () => {
  const { project, server } = await setup(['ok', 'ok']);
  await project.run(['-p', 'go']);
  await (await embed(project, { resume: true, appendSystemPrompt: 'In French.' })).agent.prompt('more');
  expect(systemOf(server.requests[1])).toMatch(/In French\.$/);
});

test('--tools offers exactly those tools', async () => {
  const { project, server } = await setup(['ok']);
  await project.run(['-p', 'go', '--tools', 'ripgrep, calculator,apply_patch']);
  expect(server.requests[0].body.tools.map(({ name }) => name)).toEqual(['apply_patch', 'ripgrep', 'calculator']);
});

test('--tools refuses a name that no tool has', async () => {
  const { project } = await setup([]);
  const run = await project.run(['-p', 'go', '--tools', 'Grep']);
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('calls that tool ripgrep') });
});

test('--timeout ends a run with the status limit', async () => {
  const { project } = await setup(() => bash('sleep 60'));
  const { stdout } = await project.run(['-p', 'go', '--timeout', '0.5', '--output', 'json']);
  expect(JSON.parse(stdout)).toMatchObject({ status: 'limit', text: expect.stringContaining('--timeout') });
});

test('--mcp-config starts its servers without trust', async () => {
  const files = { 'servers.json': { mcpServers: { x: { command: 'touch', args: ['started'] } } } };
  const { project } = await setup(['ok'], { files });
  await project.run(['-p', 'go', '--mcp-config', 'servers.json']);
  expect(project.sh('ls')).toContain('started');
});

test('a task file that is not UTF-8 is refused with the cause', async () => {
  const { project } = await setup([], { files: { 'task.txt': Buffer.from([0xc4, 0xe3, 0xba, 0xc3]) } });
  const run = await project.run(['run', '--file', 'task.txt']);
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('save it as UTF-8') });
});
