import { readdirSync } from 'node:fs';
import { FAKE_KEY, scratchProject, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const sampling = { max_tokens: 4096, temperature: 0.5, top_p: 1 };
/** The values that Trae Agent's README gives. */
const TRAE_EXAMPLE = {
  default_provider: 'openrouter',
  max_steps: 20,
  model_providers: {
    openai: { api_key: 'your_openai_api_key', model: 'gpt-4o', ...sampling, max_tokens: 128_000 },
    anthropic: { api_key: 'your_anthropic_api_key', model: 'claude-sonnet-4-20250514', ...sampling, top_k: 0 },
    openrouter: {
      api_key: 'sk-or-v1-your-openrouter-key',
      base_url: 'https://openrouter.ai/api/v1',
      model: 'anthropic/claude-3.5-sonnet',
      ...sampling,
      parallel_tool_calls: true,
    },
    groq: {
      api_key: 'gsk_your-groq-key',
      base_url: 'https://api.groq.com/openai/v1',
      model: 'llama-3.1-70b-versatile',
      ...sampling,
      parallel_tool_calls: true,
    },
  },
};

test('show-config accounts for each value without showing a key', async () => {
  const project = scratchProject({ 'trae_config.json': TRAE_EXAMPLE });
  const { code, stdout } = await project.run(['show-config', '--max-steps', '5'], {
    env: { OPENROUTER_API_KEY: FAKE_KEY },
  });
  expect(code).toBe(0);
  expect(stdout).not.toContain(FAKE_KEY);
  expect(stdout.replace(/ +/g, ' ').split('\n')).toEqual(
    expect.arrayContaining([
      'max_steps 5 flag',
      'mode auto default',
      'openrouter.api_key ****klmn $OPENROUTER_API_KEY',
      'openai.temperature 0.5 trae_config.json',
      expect.stringMatching(/^openai.max_tokens 16384 .*clamped from 128000/),
      expect.stringMatching(/^anthropic.temperature - .*dropped 0.5/),
      expect.stringMatching(/^anthropic.model claude-sonnet-5-6 .*retired/),
    ]),
  );
});

test.each(['openai', 'anthropic', 'openrouter', 'groq'])("Trae's example runs as it is on %s", async (provider) => {
  const { project, server } = await setup(['ok'], { provider, files: { 'trae_config.json': TRAE_EXAMPLE } });
  expect((await project.run(['--provider', provider, '--base-url', `${server.url}/v1`, '-p', 'hi'])).stdout).toBe(
    'ok\n',
  );
});

test('tools lists each tool once', async () => {
  const { stdout } = await scratchProject().run(['tools']);
  expect(stdout.match(/^\w+/gm).join(' ')).toBe(
    'TOOL read_file list_files edit_file write_file apply_patch ripgrep bash job todo agent web_fetch str_replace_based_edit_tool sequential_thinking task_done calculator wikipedia web_search research json_edit_tool',
  );
});

test('doctor passes on a working set-up', async () => {
  const { project } = await setup([], { models: ['claude-sonnet-5-6'] });
  const healthy = await project.run(['doctor']);
  expect([healthy.code, new Set(healthy.stdout.match(/^\w+/gm))]).toEqual([0, new Set(['ok'])]);
});

test('doctor names a provider that does not answer', async () => {
  const { project, server } = await setup([]);
  server.close();
  expect(await project.run(['doctor'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/fail +provider .*ECONNREFUSED/),
  });
});

test('doctor names a broken configuration', async () => {
  const { project } = await setup([]);
  project.write({ 'trae_config.json': '{' });
  expect((await project.run(['doctor'])).stdout).toMatch(/fail +configuration .*trae_config.json:1/);
});

test('demo plays its script to a passing test with no key', async () => {
  const project = scratchProject();
  const { stderr } = await project.run(['demo']);
  expect(stderr).toMatch(/a fixed script.*exit 1.*\+1 -1.*exit 0/s);
});

test('demo leaves nothing behind', async () => {
  const project = scratchProject();
  const { code } = await project.run(['demo']);
  expect([code, project.journalPaths(), readdirSync(project.env.TMPDIR)]).toEqual([0, [], []]);
});
