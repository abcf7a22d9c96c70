// Regenerates the model catalogue from the data in @earendil-works/pi-ai (MIT): npm run catalog [-- VERSION]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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
};

const priceOf = ({ input, output, cacheRead, cacheWrite }) => ({
  input,
  output,
  cache_read: cacheRead || undefined,
  cache_write: cacheWrite || undefined,
});

function describe(provider, { contextWindow, maxTokens, cost, input, reasoning, compat }) {
  const [tier] = cost.tiers ?? [];
  return {
    context_window: contextWindow,
    max_output: maxTokens,
    price: priceOf(cost),
    long_price: tier && { above: tier.inputTokensAbove, ...priceOf(tier) },
    vision: input.includes('image'),
    reasoning: provider === 'anthropic' && !compat?.forceAdaptiveThinking ? 'budget' : reasoning,
  };
}

const folder = mkdtempSync(join(tmpdir(), 'tarn-catalog-'));
const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: 'utf8' }).trim();
const read = (path) => JSON.parse(readFileSync(join(folder, 'package', path), 'utf8'));
// A bare name would pick an old release, since the current ones declare a newer Node.
const version = process.argv[2] ?? run('npm', 'view', PACKAGE, 'dist-tags.latest');
run('tar', 'xzf', run('npm', 'pack', '--silent', `${PACKAGE}@${version}`));

const sections = Object.entries(KEEP).map(([provider, keep]) => {
  const rows = Object.values(read(`dist/providers/data/${provider}.json`))
    .flatMap(Object.values)
    .filter((model) => model.type === 'chat' && keep.test(model.id))
    .map((model) => `      "${model.id}": ${JSON.stringify(describe(provider, model))}`);
  return `    "${provider}": {\n${rows.join(',\n')}\n    }`;
});
rmSync(folder, { recursive: true });
writeFileSync(
  new URL('../packages/core/src/config/catalog.json', import.meta.url),
  `{\n  "source": "${PACKAGE} ${version} (MIT)",\n  "models": {\n${sections.join(',\n')}\n  }\n}\n`,
);
