import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Env } from '../base/env.ts';
import { readText } from '../base/read-text.ts';
import type { AgentOptions } from '../protocol/index.ts';
import { userConfigFile } from './folders.ts';
import type { Config } from './schema.ts';
import { keyVariables, PROVIDERS, urlVariables } from './services.ts';

/** Settings from one source. Earlier layers win. */
export interface Layer {
  source: string;
  config: Config;
  /** Set if it was merely found in the launch folder. */
  file?: string;
  /** Set until the user trusts that file: the digest by which they would. */
  untrusted?: string;
}

export interface Picked<T> {
  value: T;
  layer: Layer;
}

export function pick<T>(layers: Layer[], read: (config: Config) => T | undefined): Picked<T> | undefined {
  for (const layer of layers) {
    const value = read(layer.config);
    if (value !== undefined) return { value, layer };
  }
  return undefined;
}

/** An example's stand-in for a key, such as `your_openai_api_key`, counts as no key. */
export const realKey = (key = ''): string | undefined =>
  /^$|(^|[-_ ])your[-_ ].*(key|token)|^<.*>$|^\$\{?\w+\}?$/i.test(key.trim()) ? undefined : key.trim();

const isFile = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

function variableLayers(env: Env, describe: (variable: string) => string, file?: string): Layer[] {
  return Object.keys(PROVIDERS).flatMap((name) => {
    const layers = (field: 'api_key' | 'base_url', variables: string[]) =>
      variables.flatMap((variable) => {
        const value = env[variable]?.trim();
        return value
          ? { source: describe(variable), file, config: { model_providers: { [name]: { [field]: value } } } }
          : [];
      });
    return [...layers('api_key', keyVariables(name)), ...layers('base_url', urlVariables(name))];
  });
}

/** Fills in `${NAME}` from the environment, in the sections that can hold a secret. */
function expand(config: Config, env: Env): Config {
  const fill = (_: string, value: unknown) =>
    typeof value === 'string'
      ? value.replace(/\$\{(\w+)(?::-(.*?))?\}/g, (whole, name, fallback) => env[name] ?? fallback ?? whole)
      : value;
  return {
    ...config,
    ...JSON.parse(
      JSON.stringify({ model_providers: config.model_providers, mcp_servers: config.mcp_servers, web: config.web }),
      fill,
    ),
  };
}

export async function loadLayers(options: AgentOptions, launchDir: string, env: Env) {
  const layers: Layer[] = [];
  const warnings: string[] = [];
  // The schema and the parsers load only if there is a file to read.
  const addFile = async (path: string, found?: boolean) => {
    const file = await (await import('./read-file.ts')).readConfigFile(path);
    layers.push({ source: path, config: file.config, file: found ? path : undefined });
    warnings.push(...file.warnings);
  };

  const named = options.configFile ?? env.TRAE_CONFIG_FILE;
  const local = ['json', 'yaml', 'yml'].map((ending) => join(launchDir, `trae_config.${ending}`)).filter(isFile);
  if (named) await addFile(resolve(launchDir, named));
  else if (local[0]) await addFile(local[0], true);
  if (!named && local[1]) warnings.push(`Using ${local[0]}, and ignoring ${local[1]}.`);
  if (isFile(join(launchDir, '.mcp.json'))) await addFile(join(launchDir, '.mcp.json'), true);
  if (isFile(userConfigFile(env))) await addFile(userConfigFile(env));
  layers.push(...variableLayers(env, (variable) => `$${variable}`));

  const dotenv = join(launchDir, '.env');
  if (isFile(dotenv)) {
    const { parse } = await import('dotenv');
    try {
      layers.push(...variableLayers(parse(readText(dotenv)), (variable) => `${variable} in ${dotenv}`, dotenv));
    } catch (error) {
      // The file belongs to the project, and may have nothing to do with Tarn.
      warnings.push((error as Error).message);
    }
  }
  for (const layer of layers) {
    if (layer.file) {
      const { digestOf, isTrusted } = await import('./trust.ts');
      const configs = layers.filter(({ file }) => file === layer.file).map(({ config }) => config);
      const digest = digestOf(layer.file, configs);
      if (!isTrusted(env, digest)) layer.untrusted = digest;
    }
  }
  const files = [...local, join(launchDir, '.mcp.json'), ...(named ? [resolve(launchDir, named)] : [])];
  return {
    layers: layers.map((layer) => (layer.untrusted ? layer : { ...layer, config: expand(layer.config, env) })),
    warnings,
    files,
  };
}
