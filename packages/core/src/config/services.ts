export const APIS = ['anthropic', 'responses', 'chat'] as const;
export type Api = (typeof APIS)[number];

/** One service. The Chat Completions defaults are what the oldest compatible servers accept. */
export interface Provider {
  api: Api;
  /** The standard address. Without one, the user must give it. */
  baseUrl?: string;
  /** The vendor's own names for the key, read after `<PROVIDER>_API_KEY`. */
  keyVariables?: string[];
  /** How its keys start, if no other service's do. */
  keyPrefix?: RegExp;
  /** Variables that become headers for this service alone. */
  headerVariables?: Record<string, string>;
  /** A variable that holds lines of `Name: value`. */
  customHeadersVariable?: string;
  /** Without one, the first model that the server lists. */
  model?: string;
  keyless?: boolean;
  /** The catalogue section to use, if not the provider's own. */
  catalog?: string;
  /** Mends the forms in which people write the address. */
  fixUrl?: (url: string) => string;
  /** What to ask for to check a key, if the list of models is public. */
  keyPath?: string;
  /** Whether each reply says what it cost. */
  reportsCost?: boolean;
  maxTokens?: number;
  maxTokensField?: 'max_tokens' | 'max_completion_tokens';
  /** The field in which the service wants its reasoning back. Others get none. */
  reasoningField?: 'reasoning' | 'reasoning_content';
  /** Set on every replayed reply that lacks them. */
  replyDefaults?: Record<string, unknown>;
  /** Set on every replayed call that lacks them. */
  callDefaults?: Record<string, unknown>;
  /** Extra request fields. */
  body?: (model: string) => Record<string, unknown>;
}

const withV1 = (url: string) => (new URL(url).pathname === '/' ? `${url}/v1` : url);

export const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    api: 'anthropic',
    baseUrl: 'https://api.anthropic.com',
    keyVariables: ['ANTHROPIC_AUTH_TOKEN'],
    customHeadersVariable: 'ANTHROPIC_CUSTOM_HEADERS',
    model: 'claude-sonnet-5-6',
    keyPrefix: /^sk-ant-/,
  },
  openai: {
    api: 'responses',
    baseUrl: 'https://api.openai.com/v1',
    headerVariables: { 'openai-organization': 'OPENAI_ORG_ID', 'openai-project': 'OPENAI_PROJECT_ID' },
    customHeadersVariable: 'OPENAI_CUSTOM_HEADERS',
    keyPrefix: /^sk-(proj|svcacct)-/,
    model: 'gpt-6.2-sol',
    maxTokensField: 'max_completion_tokens',
  },
  openrouter: {
    api: 'chat',
    baseUrl: 'https://openrouter.ai/api/v1',
    headerVariables: { 'http-referer': 'OPENROUTER_SITE_URL', 'x-title': 'OPENROUTER_SITE_NAME' },
    model: 'anthropic/claude-sonnet-5.6',
    keyPrefix: /^sk-or-/,
    reportsCost: true,
    keyPath: '/key',
    maxTokensField: 'max_completion_tokens',
    body: (model) => ({
      plugins: [{ id: 'context-compression', enabled: false }], // it would drop history without telling
      ...(model.includes('anthropic/') && { cache_control: { type: 'ephemeral' } }),
    }),
  },
  together: { api: 'chat', baseUrl: 'https://api.together.ai/v1', model: 'zai-org/GLM-5.3' },
  groq: {
    api: 'chat',
    baseUrl: 'https://api.groq.com/openai/v1',
    model: 'openai/gpt-oss-120b',
    keyPrefix: /^gsk_/,
    maxTokens: 8192, // requested output counts against the per-minute limit
    maxTokensField: 'max_completion_tokens',
  },
  deepseek: {
    api: 'chat',
    baseUrl: 'https://api.deepseek.com',
    model: 'deepseek-flash',
    reasoningField: 'reasoning_content',
    replyDefaults: { reasoning_content: '' },
  },
  alibaba: {
    api: 'chat',
    baseUrl: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    keyVariables: ['DASHSCOPE_API_KEY'],
    model: 'qwen3.7-plus',
    reasoningField: 'reasoning_content',
    body: () => ({ preserve_thinking: true }),
  },
  novita: {
    api: 'chat',
    baseUrl: 'https://api.novita.ai/openai',
    model: 'zai-org/glm-5.2',
    reasoningField: 'reasoning_content',
  },
  google: {
    api: 'chat',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariables: ['GEMINI_API_KEY'],
    model: 'gemini-4-hydrogen',
    keyPrefix: /^AIza/,
    callDefaults: { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } },
  },
  azure: {
    api: 'responses',
    keyVariables: ['AZURE_OPENAI_API_KEY'],
    model: 'gpt-6.2-sol',
    catalog: 'openai',
    fixUrl: (url) => url.replace(/^(\w+:\/\/[^/]+)(\/openai)?$/, '$1/openai/v1'),
    maxTokensField: 'max_completion_tokens',
  },
  doubao: {
    api: 'chat',
    baseUrl: 'https://ark.cn-beijing.volces.com/api/v3',
    keyVariables: ['ARK_API_KEY'],
    model: 'doubao-seed-2-1-pro-260628',
  },
  ollama: {
    api: 'chat',
    baseUrl: 'http://localhost:11434/v1',
    model: 'gpt-oss:20b',
    keyless: true,
    fixUrl: withV1,
    reasoningField: 'reasoning',
  },
  llamacpp: {
    api: 'chat',
    baseUrl: 'http://localhost:9931/v1',
    keyVariables: ['LLAMA_API_KEY'],
    keyless: true,
    fixUrl: withV1,
    reasoningField: 'reasoning_content',
  },
  vllm: {
    api: 'chat',
    baseUrl: 'http://localhost:8000/v1',
    keyless: true,
    fixUrl: withV1,
    reasoningField: 'reasoning',
  },
  lmstudio: {
    api: 'chat',
    baseUrl: 'http://localhost:1234/v1',
    keyVariables: ['LM_API_TOKEN'],
    keyless: true,
    fixUrl: withV1,
  },
  openai_compatible: { api: 'chat', keyless: true },
};

const ALIASES: Record<string, string> = { gemini: 'google' };

export function canonicalName(name: string): string {
  const lower = name.trim().toLowerCase();
  return ALIASES[lower] ?? lower;
}

const variables = (name: string, suffix: string) =>
  [name, ...Object.keys(ALIASES).filter((alias) => ALIASES[alias] === name)].map((n) => `${n.toUpperCase()}_${suffix}`);

export const keyVariables = (name: string): string[] => [
  ...new Set([...variables(name, 'API_KEY'), ...(PROVIDERS[name]?.keyVariables ?? [])]),
];
export const urlVariables = (name: string): string[] => variables(name, 'BASE_URL');

/** Every variable that can hold a provider's credentials. */
export const SECRET_VARIABLES = [
  ...Object.entries(PROVIDERS).flatMap(([name, row]) =>
    [...keyVariables(name), row.customHeadersVariable ?? []].flat(),
  ),
  'OPENAI_ADMIN_KEY',
  'TAVILY_API_KEY',
  'BRAVE_API_KEY',
];
