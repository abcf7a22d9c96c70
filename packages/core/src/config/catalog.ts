import type { Usage } from '../protocol/index.ts';
import type { Effort } from '../protocol/names.ts';
import { promptTokens } from '../protocol/totals.ts';
import anthropic from './catalog/anthropic.json?raw';
import cerebras from './catalog/cerebras.json?raw';
import deepseek from './catalog/deepseek.json?raw';
import google from './catalog/google.json?raw';
import groq from './catalog/groq.json?raw';
import mistral from './catalog/mistral.json?raw';
import moonshot from './catalog/moonshot.json?raw';
import openai from './catalog/openai.json?raw';
import openrouter from './catalog/openrouter.json?raw';
import together from './catalog/together.json?raw';
import xai from './catalog/xai.json?raw';
import zai from './catalog/zai.json?raw';
import { PROVIDERS } from './services.ts';

/** Dollars per million tokens. */
interface Price {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
}

/** The same shape as an entry of `model_info` in the configuration. */
export interface ModelInfo {
  context_window?: number;
  max_output?: number;
  price?: Price;
  /** The price of a request whose prompt is longer than `above` tokens. */
  long_price?: Price & { above: number };
  vision?: boolean;
  /** `budget` marks a model that takes a number of tokens to think with, and not a level. */
  reasoning?: boolean | 'budget';
  efforts?: Effort[];
  /** False if the model refuses `temperature` and the like. */
  sampling?: boolean;
  /** False if a local server says that the model cannot call tools. It is not read from the configuration. */
  tools?: boolean;
}

type Models = Record<string, ModelInfo>;

/** Kept as text, since a run needs only one of them. */
const SECTIONS: Record<string, string> = {
  anthropic,
  cerebras,
  deepseek,
  google,
  groq,
  mistral,
  moonshot,
  openai,
  openrouter,
  together,
  xai,
  zai,
};
const parsed = new Map<string, Models>();

function section(name: string): Models {
  const text = Object.hasOwn(SECTIONS, name) && SECTIONS[name];
  if (text && !parsed.has(name)) parsed.set(name, JSON.parse(text).models);
  return parsed.get(name) ?? {};
}

export const catalogOf = (provider: string): Models => section(PROVIDERS[provider]?.catalog ?? provider);

/** Dots and hyphens are alike in a deployment's name, which may not be allowed to hold dots. */
const asWords = (name: string) => `-${name.toLowerCase().replace(/[^a-z\d]+/g, '-')}-`;

/** The catalogue's facts about a model, about the model that it is a dated snapshot of, or the one that it deploys. */
export function catalogEntry(provider: string, model: string): ModelInfo | undefined {
  const models = catalogOf(provider);
  const undated = model.replace(/-(\d{4}-\d\d-\d\d|\d{8})$/, '');
  const listed = [model, undated].find((id) => Object.hasOwn(models, id));
  if (listed) return models[listed];
  if (!PROVIDERS[provider]?.namesDeployments) return undefined;
  const mentioned = Object.keys(models).filter((id) => asWords(model).includes(asWords(id)));
  const [longest] = mentioned.sort((a, b) => b.length - a.length);
  return longest ? models[longest] : undefined;
}

/** Undefined where the catalogue does not list the provider's own models. */
export function cheapestModel(provider: string): string | undefined {
  const total = ({ price }: ModelInfo) => (price ? price.input + price.output : Number.POSITIVE_INFINITY);
  const [cheapest] = Object.entries(section(provider)).sort(([, a], [, b]) => total(a) - total(b));
  return cheapest?.[0];
}

const RETIRED: Record<string, [RegExp, string][]> = {
  anthropic: [
    [/^claude-(3.*-opus|opus-4(-0|-1|-1-\d{8}|-\d{8})?$)/, 'claude-opus-5-6'],
    [/^claude-3.*-haiku/, 'claude-haiku-5-5'],
    [/^claude-(2|3|instant|sonnet-4(-0|-5|-5-\d{8}|-\d{8})?$)/, 'claude-sonnet-5-6'],
  ],
  openrouter: [[/^anthropic\/claude-(2|3|(sonnet|opus)-4$)/, 'anthropic/claude-sonnet-5.6']],
  groq: [[/^llama-3\.1-70b/, 'openai/gpt-oss-120b']],
};

/** The model to use in place of a retired one. */
export const successorOf = (provider: string, model: string): string | undefined =>
  RETIRED[provider]?.find(([pattern]) => pattern.test(model))?.[1];

export function costOf(info: ModelInfo, usage: Usage): number | null {
  const price = info.long_price && promptTokens(usage) > info.long_price.above ? info.long_price : info.price;
  if (!price) return null;
  const { input, output, cache_read = input, cache_write = input } = price;
  return (
    (usage.input * input + usage.output * output + usage.cacheRead * cache_read + usage.cacheWrite * cache_write) / 1e6
  );
}
