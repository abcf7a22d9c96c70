// How each agent is pointed at the scripted model, with updates and telemetry off and shell commands allowed.
import { randomUUID } from 'node:crypto';
import { bash, call, FAKE_KEY, type Files, providerEnv, type Reply } from '@tarn/testkit';

export interface Contender {
  package: string;
  /** A folder in its home to empty first, if it would have earlier chats summarised at an address that the server lacks. */
  pastChats?: string;
  /** The program with its arguments, and what makes it run one prompt without its UI. */
  chat: string[];
  oneShot: string[];
  /** `files` are in the home folder. */
  setUp(url: string, cwd: string): { env: Record<string, string>; files?: Files };
  shell(command: string): Reply;
}

const on = (...names: string[]) => Object.fromEntries(names.map((name) => [name, '1']));

/** Codex's default model calls its tools from JavaScript, which it sends as free text. */
function codexShell(cmd: string): Reply {
  const id = `call_${randomUUID()}`;
  const input = `text(await tools.exec_command(${JSON.stringify({ cmd })}))`;
  const item = { type: 'custom_tool_call', id, call_id: id, name: 'exec', input, status: 'completed' };
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  return {
    events: [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: { id, status: 'completed', output: [item], usage } },
    ],
  };
}

export const PI_ENV = { PI_OFFLINE: '1', PI_TELEMETRY: '0' };

export function piFiles(baseUrl: string, api: string, model: { id: string; contextWindow?: number }): Files {
  return {
    '.pi/agent/models.json': { providers: { local: { baseUrl, api, apiKey: FAKE_KEY, models: [model] } } },
    '.pi/agent/settings.json': { defaultProvider: 'local', defaultModel: model.id },
  };
}

export const CONTENDERS: Record<string, Contender> = {
  tarn: {
    package: 'tarn-agent',
    chat: ['tarn'],
    oneShot: ['tarn', '--max-steps', '1000', '-p'],
    setUp: (url) => ({ env: providerEnv('anthropic', url) }),
    shell: bash,
  },
  claude: {
    package: '@anthropic-ai/claude-code',
    chat: ['claude'],
    oneShot: ['claude', '-p'],
    setUp: (url, cwd) => ({
      env: {
        ANTHROPIC_AUTH_TOKEN: FAKE_KEY,
        ANTHROPIC_BASE_URL: url,
        CLAUDE_CODE_TMPDIR: `${cwd}/../tmp`,
        ...on('CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC', 'CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL'),
      },
      files: {
        '.claude.json': { hasCompletedOnboarding: true, projects: { [cwd]: { hasTrustDialogAccepted: true } } },
        '.claude/settings.json': { permissions: { defaultMode: 'default', allow: ['Bash'] } },
      },
    }),
    shell: (command) => call('Bash', { command }),
  },
  codex: {
    package: '@openai/codex',
    chat: ['codex', '--no-daemon'],
    oneShot: ['codex', 'exec'],
    setUp: (url, cwd) => ({
      env: { FAKE_KEY },
      files: {
        '.codex/config.toml': [
          'model_provider = "scripted"',
          `model_providers.scripted = { name = "scripted", base_url = "${url}/v1", env_key = "FAKE_KEY", wire_api = "responses" }`,
          'approval_policy = "never"',
          'sandbox_mode = "danger-full-access"',
          `projects."${cwd}".trust_level = "trusted"`,
          'otel.metrics_exporter = "none"',
          ...['check_for_update_on_startup', 'analytics.enabled', 'feedback.enabled'].map((key) => `${key} = false`),
          ...['plugins', 'apps', 'daemon_updates', 'api_key_model_discovery'].map((key) => `features.${key} = false`),
        ].join('\n'),
      },
    }),
    shell: codexShell,
  },
  pi: {
    package: '@earendil-works/pi-coding-agent',
    chat: ['pi'],
    oneShot: ['pi', '-p'],
    setUp: (url) => ({
      env: PI_ENV,
      files: piFiles(url, 'anthropic-messages', { id: 'scripted', contextWindow: 200_000 }),
    }),
    shell: bash,
  },
  opencode: {
    package: 'opencode-ai',
    chat: ['opencode'],
    oneShot: ['opencode', 'run'],
    setUp(url) {
      const local = {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${url}/v1`, apiKey: FAKE_KEY },
        models: { scripted: { limit: { context: 200_000, output: 32_000 } } },
      };
      const config = { model: 'local/scripted', enabled_providers: ['local'], provider: { local } };
      const off = ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'];
      return {
        env: { ...on(...off.map((name) => `OPENCODE_DISABLE_${name}`)), npm_config_offline: 'true' },
        files: { '.config/opencode/opencode.json': { ...config, share: 'disabled', permission: 'allow' } },
      };
    },
    shell: bash,
  },
  gemini: {
    package: '@google/gemini-cli',
    chat: ['gemini'],
    pastChats: '.gemini/tmp',
    oneShot: ['gemini', '--yolo', '-p'],
    setUp: (url) => ({
      env: {
        GEMINI_API_KEY: FAKE_KEY,
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_MODEL: 'flash',
        GEMINI_CLI_TRUST_WORKSPACE: 'true',
      },
      files: {
        '.gemini/settings.json': {
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
          privacy: { usageStatisticsEnabled: false },
          security: { auth: { selectedType: 'gemini-api-key' } },
          telemetry: { enabled: false },
        },
      },
    }),
    shell: (command) => call('run_shell_command', { command }),
  },
};
