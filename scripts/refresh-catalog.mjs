// Regenerates the model catalogue from the data in @earendil-works/pi-ai (MIT): npm run catalog [-- VERSION]
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PACKAGE = '@earendil-works/pi-ai';
// The models to keep. OpenRouter lists hundreds, and reports each request's cost by itself.
const KEEP = {
  anthropic: /./,
  openai: /^gpt-\d(?!.*-(healthcare|cyber))/,
  openrouter: /^(anthropic\/claude|openai\/gpt-6|google\/gemini-4)[^:]*$/,
  together: /./,
  groq: /./,
  deepseek: /./,
  google: /^gemini-(?!robotics)/,
  xai: /./,
  mistral: /^(?!voxtral)/,
  moonshot: /./,
  zai: /./,
  cerebras: /./,
};
/** The source's name for a provider, where it is not Tarn's. */
const SOURCE_NAMES = { moonshot: 'moonshotai' };
const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

const priceOf = ({ input, output, cacheRead, cacheWrite }) => ({
  input,
  output,
  cache_read: cacheRead || undefined,
  cache_write: cacheWrite || undefined,
});

function reasoningOf(provider, { reasoning, compat }) {
  const takesBudget = provider === 'anthropic' ? !compat?.forceAdaptiveThinking : compat?.thinkingConfig === 'budget';
  return takesBudget ? 'budget' : reasoning;
}

/** In the source, null marks a level that a model lacks. The two highest exist only where they are listed. */
function effortsOf({ id, reasoning, compat, thinkingLevelMap = {} }) {
  if (!reasoning) return undefined;
  const listed = { ...thinkingLevelMap, none: id === 'gemini-2.5-pro' ? null : thinkingLevelMap.off };
  const isOnlyOnOrOff = compat?.supportsReasoningEffort === false;
  const usual = isOnlyOnOrOff ? ['none', 'high'] : ['none', 'low', 'medium', 'high'];
  return EFFORTS.filter((level) => (listed[level] === undefined ? usual.includes(level) : listed[level] !== null));
}

function describe(provider, model) {
  const { id, contextWindow, maxTokens, cost, input, reasoning } = model;
  const [tier] = cost.tiers ?? [];
  const refusesSampling = /claude/.test(id) || (reasoning && /gpt-\d/.test(id));
  return {
    context_window: contextWindow,
    max_output: maxTokens,
    price: priceOf(cost),
    long_price: tier && { above: tier.inputTokensAbove, ...priceOf(tier) },
    vision: input.includes('image'),
    reasoning: reasoningOf(provider, model),
    efforts: effortsOf(model),
    sampling: refusesSampling ? false : undefined,
  };
}

const folder = mkdtempSync(join(tmpdir(), 'tarn-catalog-'));
const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: 'utf8' }).trim();
const read = (path) => JSON.parse(readFileSync(join(folder, 'package', path), 'utf8'));
// A bare name would pick an old release, since the current ones declare a newer Node.
const version = process.argv[2] ?? run('npm', 'view', PACKAGE, 'dist-tags.latest');
run('tar', 'xzf', run('npm', 'pack', '--silent', `${PACKAGE}@${version}`));

const target = new URL('../packages/core/src/config/catalog/', import.meta.url);
mkdirSync(target, { recursive: true });
for (const [provider, keep] of Object.entries(KEEP)) {
  const rows = Object.values(read(`dist/providers/data/${SOURCE_NAMES[provider] ?? provider}.json`))
    .flatMap(Object.values)
    .filter((model) => model.type === 'chat' && keep.test(model.id))
    .map((model) => `    "${model.id}": ${JSON.stringify(describe(provider, model))}`);
  const text = `{\n  "source": "${PACKAGE} ${version} (MIT)",\n  "models": {\n${rows.join(',\n')}\n  }\n}\n`;
  writeFileSync(new URL(`${provider}.json`, target), text);
}
rmSync(folder, { recursive: true });
