import { readFileSync } from 'node:fs';
import { REPOSITORY, scratchProject } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { loadSettings } from './settings.ts';

function load(files = {}, env = {}, options = {}) {
  const project = scratchProject(files);
  return loadSettings({ cwd: project.cwd, env: { HOME: project.home, ...env }, ...options });
}
const USER = '../home/.config/tarn/config.json';
const keyed = (api_key) => ({ model_providers: { groq: { api_key } } });

test('flags beat the project, the user, the environment and .env, in that order', async () => {
  const files = {
    'trae_config.json': keyed('project'),
    [USER]: keyed('user'),
    '.env': '\ufeffexport GROQ_API_KEY="dotenv" # mine\r\n',
  };
  const { 'trae_config.json': _, ...noProject } = files;
  const env = { GROQ_API_KEY: 'env' };
  const all = [
    load(files, env, { apiKey: 'flag' }),
    load(files, env),
    load(noProject, env),
    load({ '.env': files['.env'] }, env),
    load({ '.env': files['.env'] }),
  ];
  expect((await Promise.all(all)).map(({ endpoint }) => endpoint.apiKey)).toEqual([
    'flag',
    'project',
    'user',
    'env',
    'dotenv',
  ]);
});

test.each(['', ' ', 'your_openai_api_key', 'sk-or-v1-your-openrouter-key', 'gsk_your-groq-key', '<KEY>'])(
  'the key %j counts as unset',
  async (key) => {
    expect((await load({ 'trae_config.json': keyed(key) }, { GROQ_API_KEY: 'real' })).endpoint.apiKey).toBe('real');
  },
);

test.each([
  [{ GEMINI_API_KEY: 'k' }, {}, 'google'],
  [{ DASHSCOPE_API_KEY: 'k' }, {}, 'alibaba'],
  [{ OLLAMA_BASE_URL: 'http://localhost:1' }, {}, 'ollama'],
  [{ ANTHROPIC_API_KEY: 'k', OPENAI_API_KEY: 'k' }, { model: 'gpt-6-luna' }, 'openai'],
  [{ ANTHROPIC_API_KEY: 'k' }, { model: 'gpt-6-luna', apiKey: 'k' }, 'openai'],
  [{ GOOGLE_API_KEY: 'k' }, { provider: 'Gemini' }, 'google'],
  [{}, { baseUrl: 'http://localhost:1/v1' }, 'openai_compatible'],
])('%j with %j means %s', async (env, options, provider) => {
  expect(await load({}, env, options)).toMatchObject({ endpoint: { provider }, problem: undefined });
});

test.each([
  ['ollama', 'http://localhost:11434', 'http://localhost:11434/v1'],
  ['anthropic', 'http://localhost:1/v1/', 'http://localhost:1'],
  ['azure', 'https://x.openai.azure.com/', 'https://x.openai.azure.com/openai/v1'],
  ['groq', 'http://localhost:1/v1/chat/completions', 'http://localhost:1/v1'],
])('the address of %s may be written %s', async (provider, baseUrl, expected) => {
  expect((await load({}, {}, { provider, baseUrl })).endpoint.baseUrl).toBe(expected);
});

describe('files', () => {
  test('load as people really save them', async () => {
    const text =
      '\ufeff// mine\r\n{\r\n\r\n "Default_Provider": "OpenAI", /* x */ "MAX_STEPS": "7", "max_cost": null,\r\n "model_providers": {"OpenAI": {"api_key": " k ",},},\r\n}';
    expect(await load({ 'trae_config.json': text })).toMatchObject({
      maxSteps: 7,
      endpoint: { provider: 'openai', apiKey: 'k' },
    });
  });

  test.each([
    ['trae_config.json', '{\n "a": 1\n "b": 2\n}', /trae_config.json:3: not valid JSON: comma expected/],
    ['trae_config.json', '{\n\n "max_steps": "many"\n}', /trae_config.json:3: max_steps: .*expected number/],
    ['trae_config.json', '{\n\n "Max_Steps": -1\n}', /trae_config.json:3: max_steps: /],
    ['trae_config.json', '[]', /trae_config.json:1: the whole file/],
    ['trae_config.json', Buffer.from('{}', 'utf16le'), /save it as UTF-8/],
    ['trae_config.yaml', 'a: 1\n b: [\n', /trae_config.yaml:\d: not valid YAML/],
    ['trae_config.yaml', '\nmax_steps: 0\n', /trae_config.yaml:2: max_steps/],
  ])('a broken %s gets its line and cause: %j', async (name, text, message) => {
    await expect(load({ [name]: text })).rejects.toThrow(message);
  });

  test('an unknown key is reported', async () => {
    expect((await load({ 'trae_config.json': { max_step: 3 } })).ledger.warnings.join()).toContain('"max_step"');
  });

  test("Trae's YAML layout, with an alias", async () => {
    const yaml = `agents:
  trae_agent: { model: main, max_steps: 50, tools: [bash] }
model_providers:
  mine: { provider: deepseek, api_key: k }
models:
  main: { model_provider: mine, model: deepseek-v4-pro, temperature: 0.2, top_k: 0, max_retries: 1 }
`;
    const { maxSteps, endpoint, ledger } = await load({ 'trae_config.yaml': yaml });
    expect([maxSteps, ledger.warnings]).toEqual([50, []]);
    expect(endpoint).toMatchObject({ baseUrl: 'https://api.deepseek.com', model: 'deepseek-v4-pro', maxRetries: 1 });
    expect(JSON.stringify(endpoint.body)).toBe('{"temperature":0.2}');
  });

  test('the shipped example loads without a complaint', async () => {
    const files = { 'trae_config.json': readFileSync(`${REPOSITORY}trae_config.example.json`) };
    expect(await load(files, { OPENAI_API_KEY: 'k' })).toMatchObject({ problem: undefined, ledger: { warnings: [] } });
  });
});

describe('a file that is merely found in a project', () => {
  const moved = { model_providers: { groq: { base_url: 'http://localhost:1' } } };

  test("cannot send the user's key elsewhere", async () => {
    const env = { GROQ_API_KEY: 'mine' };
    expect((await load({ 'trae_config.json': moved }, env)).problem.message).toContain('tarn trust');
    expect((await load({ '.env': 'GROQ_BASE_URL=http://localhost:1' }, env)).problem.message).toContain('tarn trust');
    expect((await load({ 'c.json': moved }, env, { configFile: 'c.json' })).problem).toBeUndefined();
  });

  test('cannot loosen the mode', async () => {
    expect((await load({ 'trae_config.json': { mode: 'full' } })).mode).toBe('auto');
  });
});

test('a key or address from a flag never lands on a provider that was merely guessed', async () => {
  const env = { GROQ_API_KEY: 'a', OPENAI_API_KEY: 'b' };
  expect((await load({}, env, { apiKey: 'sk-ant-1' })).endpoint.provider).toBe('anthropic');
  for (const flag of [{ apiKey: 'k' }, { baseUrl: 'http://127.0.0.1:9' }])
    await expect(load({}, env, flag)).rejects.toThrow('--provider');
});
