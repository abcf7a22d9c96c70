export const APIS = ['anthropic', 'responses', 'chat'] as const;
export type Api = (typeof APIS)[number];
export type MaxTokensField = 'max_tokens' | 'max_completion_tokens';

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
  /** Whether `model` is a name that the user gave to a deployment. */
  namesDeployments?: boolean;
  /** Whether a model that the catalogue lacks is taken to reason, as all of this vendor's recent ones do. */
  newModelsReason?: boolean;
  /** Where a local server says how large its context is, if not in its list of models. */
  contextPath?: string;

  // The rest is for Chat Completions.
  maxTokensField?: MaxTokensField;
  /** How reasoning is asked for, if not with `reasoning_effort` alone. */
  reasoningStyle?: 'openrouter' | 'thinking' | 'together' | 'alibaba' | 'gemini';
  /** The call ids that the service accepts, if it is stricter than others. */
  callIdPattern?: RegExp;
  /** Whether the model must speak between a tool's result and a message from the user. */
  needsReplyAfterTools?: boolean;
  /** Set on every replayed reply that lacks them. */
  replyDefaults?: Record<string, unknown>;
  /** Set on every replayed call that lacks them. */
  callDefaults?: Record<string, unknown>;
  /** Extra request fields. */
  body?: (model: string) => Record<string, unknown>;
}

/** The strictest rule for call ids that any service has. */
export const STRICT_CALL_ID = /^[a-zA-Z\d]{9}$/;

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
    newModelsReason: true,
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
    reasoningStyle: 'openrouter',
    maxTokensField: 'max_completion_tokens',
    body: (model) => ({
      plugins: [{ id: 'context-compression', enabled: false }], // it would drop history without telling
      ...(model.includes('anthropic/') && { cache_control: { type: 'ephemeral' } }),
    }),
  },
  together: {
    api: 'chat',
    baseUrl: 'https://api.together.ai/v1',
    model: 'zai-org/GLM-5.3',
    reasoningStyle: 'together',
  },
  groq: {
    api: 'chat',
    baseUrl: 'https://api.groq.com/openai/v1',
    model: 'openai/gpt-oss-120b',
    keyPrefix: /^gsk_/,
    maxTokensField: 'max_completion_tokens',
  },
  deepseek: {
    api: 'chat',
    baseUrl: 'https://api.deepseek.com',
    model: 'deepseek-flash',
    reasoningStyle: 'thinking',
    replyDefaults: { reasoning_content: '' },
  },
  alibaba: {
    api: 'chat',
    baseUrl: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    keyVariables: ['DASHSCOPE_API_KEY'],
    model: 'qwen3.7-plus',
    reasoningStyle: 'alibaba',
    body: () => ({ preserve_thinking: true }),
  },
  novita: {
    api: 'chat',
    baseUrl: 'https://api.novita.ai/openai',
    model: 'zai-org/glm-5.2',
  },
  google: {
    api: 'chat',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariables: ['GEMINI_API_KEY'],
    model: 'gemini-4-hydrogen',
    keyPrefix: /^AIza/,
    reasoningStyle: 'gemini',
    callDefaults: { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } },
  },
  azure: {
    api: 'responses',
    keyVariables: ['AZURE_OPENAI_API_KEY'],
    model: 'gpt-6.2-sol',
    catalog: 'openai',
    namesDeployments: true,
    newModelsReason: true,
    fixUrl: (url) => url.replace(/^(\w+:\/\/[^/]+)(\/openai)?$/, '$1/openai/v1'),
    maxTokensField: 'max_completion_tokens',
  },
  doubao: {
    api: 'chat',
    baseUrl: 'https://ark.cn-beijing.volces.com/api/v3',
    keyVariables: ['ARK_API_KEY'],
    model: 'doubao-seed-2-1-pro-260628',
    reasoningStyle: 'thinking',
  },
  xai: { api: 'responses', baseUrl: 'https://api.x.ai/v1', model: 'grok-4.7', keyPrefix: /^xai-/ },
  mistral: {
    api: 'chat',
    baseUrl: 'https://api.mistral.ai/v1',
    model: 'mistral-large-latest',
    callIdPattern: STRICT_CALL_ID,
    needsReplyAfterTools: true,
    body: () => ({ stream_options: undefined }), // it reports usage unasked, and refuses fields that it does not know
  },
  moonshot: {
    api: 'chat',
    baseUrl: 'https://api.moonshot.ai/v1',
    model: 'kimi-k3.1-pro',
    reasoningStyle: 'thinking',
    replyDefaults: { reasoning_content: '' },
  },
  zai: {
    api: 'chat',
    baseUrl: 'https://api.z.ai/api/paas/v4',
    model: 'glm-5.4',
    reasoningStyle: 'thinking',
    // Without these, earlier reasoning is thrown away, and a call arrives only once it is whole.
    body: () => ({ thinking: { type: 'enabled', clear_thinking: false }, tool_stream: true }),
  },
  cerebras: {
    api: 'chat',
    baseUrl: 'https://api.cerebras.ai/v1',
    model: 'gpt-oss-120b',
    keyPrefix: /^csk-/,
    maxTokensField: 'max_completion_tokens',
  },
  ollama: {
    api: 'chat',
    baseUrl: 'http://localhost:11434/v1',
    model: 'gpt-oss:20b',
    contextPath: '/api/ps',
    keyless: true,
    fixUrl: withV1,
  },
  llamacpp: {
    api: 'chat',
    baseUrl: 'http://localhost:9931/v1',
    keyVariables: ['LLAMA_API_KEY'],
    contextPath: '/props',
    keyless: true,
    fixUrl: withV1,
  },
  vllm: {
    api: 'chat',
    baseUrl: 'http://localhost:8000/v1',
    keyless: true,
    fixUrl: withV1,
  },
  lmstudio: {
    api: 'chat',
    baseUrl: 'http://localhost:1234/v1',
    keyVariables: ['LM_API_TOKEN'],
    contextPath: '/api/v0/models',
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

/** The variables with this ending that are named after a provider or one of its aliases. */
function variables(provider: string, ending: string): string[] {
  const aliases = Object.keys(ALIASES).filter((alias) => ALIASES[alias] === provider);
  return [provider, ...aliases].map((name) => `${name.toUpperCase()}_${ending}`);
}

export const keyVariables = (name: string): string[] => [
  ...new Set([...variables(name, 'API_KEY'), ...(PROVIDERS[name]?.keyVariables ?? [])]),
];
export const urlVariables = (name: string): string[] => variables(name, 'BASE_URL');

/** Every variable that can hold a provider's credentials. */
export const SECRET_VARIABLES = [
  ...Object.keys(PROVIDERS).flatMap(keyVariables),
  ...Object.values(PROVIDERS).flatMap((row) => row.customHeadersVariable ?? []),
  'OPENAI_ADMIN_KEY',
  'TAVILY_API_KEY',
  'BRAVE_API_KEY',
];
