import { isNode, LineCounter, parseDocument as parseYaml } from 'yaml';
import * as z from 'zod';
import { UsageError } from '../protocol/failure.ts';
import type { Document } from './document.ts';

const Table = z.record(z.string(), z.looseObject({}));

/** Trae's YAML layout, in which an agent names a model and the model names a provider. */
const TraeLayout = z.looseObject({
  model_providers: Table.optional(),
  models: Table,
  agents: z.object({ trae_agent: z.looseObject({ model: z.string() }) }),
  lakeview: z.object({ model: z.string() }).nullish(),
});

export function parseDocument(text: string, path: string): Document {
  const lineCounter = new LineCounter();
  const yaml = parseYaml(text, { lineCounter, prettyErrors: false, merge: true });
  const lineOf = (...location: (string | number)[]) => {
    const node = yaml.getIn(location, true);
    return isNode(node) && node.range ? lineCounter.linePos(node.range[0]).line : undefined;
  };
  const [first] = yaml.errors;
  if (first)
    throw new UsageError(`${path}:${lineCounter.linePos(first.pos[0]).line}: not valid YAML: ${first.message}.`);

  const value: unknown = yaml.toJS();
  const trae = TraeLayout.safeParse(value).data;
  if (!trae) return { value, lineOf: (location) => lineOf(...location) };

  const { models, agents, lakeview, model_providers = {}, ...rest } = trae;
  const { model: alias, tools, ...agent } = agents.trae_agent;
  if (!models[alias]) {
    throw new UsageError(`${path}:${lineOf('agents', 'trae_agent', 'model')}: there is no "${alias}" under "models".`);
  }
  const { model_provider, ...settings } = models[alias];
  const provider = String(model_provider);
  const summarizer = lakeview && models[lakeview.model];
  // Trae takes any word for true, and its own example for evaluations misspells false.
  const isMisspelled =
    typeof agent.enable_lakeview === 'string' && !/^\s*(true|false|[01])?\s*$/i.test(agent.enable_lakeview);
  const line = lineOf('agents', 'trae_agent', 'enable_lakeview');
  return {
    warnings: isMisspelled ? [`${path}:${line}: enable_lakeview is neither true nor false, so Tarn ignores it.`] : [],
    value: {
      ...rest,
      ...agent,
      ...(isMisspelled && { enable_lakeview: null }),
      // To Trae, an empty list means all of its tools.
      tools: Array.isArray(tools) && !tools.length ? ['json_edit_tool'] : tools,
      default_provider: model_provider,
      model_providers: { ...model_providers, [provider]: { ...model_providers[provider], ...settings } },
      lakeview_config: summarizer ? { model_provider: summarizer.model_provider, model_name: summarizer.model } : null,
    },
    lineOf: (location) =>
      lineOf(...location) ??
      lineOf('models', alias, ...location.slice(2)) ??
      lineOf('agents', 'trae_agent', ...location),
  };
}
