import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Env } from '../base/env.ts';
import { foldersFromTop } from '../base/git.ts';
import { realPath } from '../base/paths.ts';
import { readText } from '../base/read-text.ts';
import type { AgentOptions, Finding } from '../protocol/index.ts';
import { findClaudeSettings } from './claude/locate.ts';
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

/** An example's stand-in for a key, such as `your_openai_api_key`, `<key>` or a `${VARIABLE}` that is not set. */
const PLACEHOLDER = /(^|[-_ ])your[-_ ].*(key|token)|^<.*>$|^\$\{?\w+\}?$/i;

export function realKey(given = ''): string | undefined {
  const key = given.trim();
  return key && !PLACEHOLDER.test(key) ? key : undefined;
}

const isFile = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** One layer for each provider's variable that is set. `file` is the `.env` that holds them, if one does. */
function variableLayers(variables: Env, file?: string): Layer[] {
  const layers: Layer[] = [];
  function add(provider: string, field: 'api_key' | 'base_url', variable: string): void {
    const value = variables[variable]?.trim();
    if (!value) return;
    const source = file ? `${variable} in ${file}` : `$${variable}`;
    layers.push({ source, file, config: { model_providers: { [provider]: { [field]: value } } } });
  }
  for (const provider of Object.keys(PROVIDERS)) {
    for (const variable of keyVariables(provider)) add(provider, 'api_key', variable);
    for (const variable of urlVariables(provider)) add(provider, 'base_url', variable);
  }
  return layers;
}

/** Fills in `${NAME}` from the environment, in the sections that can hold a secret. */
function withVariablesFilled(config: Config, env: Env): Config {
  function fill(_key: string, value: unknown): unknown {
    if (typeof value !== 'string') return value;
    return value.replace(/\$\{(\w+)(?::-(.*?))?\}/g, (whole, name, fallback) => env[name] ?? fallback ?? whole);
  }
  const { model_providers, mcp_servers, web } = config;
  const filled = JSON.parse(JSON.stringify({ model_providers, mcp_servers, web }), fill);
  return { ...config, ...filled };
}

/** Marks each layer whose file was merely found, and is not trusted as it now stands. */
async function markUntrusted(layers: Layer[], env: Env): Promise<void> {
  for (const layer of layers) {
    if (!layer.file) continue;
    const { digestOf, isTrusted } = await import('./trust.ts');
    const configs = layers.filter(({ file }) => file === layer.file).map(({ config }) => config);
    const digest = digestOf(layer.file, configs);
    if (!isTrusted(env, digest)) layer.untrusted = digest;
  }
}

/** The layers from files and variables. `files` lists the project's configuration files, whether or not they exist. */
export async function loadLayers(options: AgentOptions, root: string, env: Env) {
  const launchDir = resolve(options.launchDir ?? options.cwd ?? '.');
  const findings: Finding[] = [];
  const layers: Layer[] = [];
  const warnings: string[] = [];
  async function addFile(path: string, origin: 'chosen' | 'found', format: 'tarn' | 'mcp' = 'tarn'): Promise<void> {
    // The schema and the parsers load only if there is a file to read.
    const { readConfigFile } = await import('./read-file.ts');
    const read = await readConfigFile(path, format);
    layers.push({ source: path, config: read.config, file: origin === 'found' ? path : undefined });
    warnings.push(...read.warnings);
  }

  const named = options.configFile ?? env.TRAE_CONFIG_FILE;
  const local = ['json', 'yaml', 'yml'].map((ending) => join(launchDir, `trae_config.${ending}`)).filter(isFile);
  const mcpFile = join(launchDir, '.mcp.json');
  const namedMcpFile = options.mcpConfig && resolve(launchDir, options.mcpConfig);
  if (namedMcpFile) await addFile(namedMcpFile, 'chosen', 'mcp');
  if (named) {
    await addFile(resolve(launchDir, named), 'chosen');
  } else if (local[0]) {
    await addFile(local[0], 'found');
    if (local[1]) warnings.push(`Using ${local[0]}, and ignoring ${local[1]}.`);
  }
  if (isFile(mcpFile) && mcpFile !== namedMcpFile) await addFile(mcpFile, 'found', 'mcp');
  for (const path of foldersFromTop(root).map((folder) => join(folder, '.mcp.json'))) {
    if (!isFile(path) || [mcpFile, namedMcpFile].some((read) => read && realPath(read) === realPath(path))) continue;
    warnings.push(`The servers in ${path} are skipped: Tarn reads it only when started in its folder.`);
    findings.push({
      state: 'unsupported',
      kind: 'settings',
      path,
      what: 'all of it, unless Tarn starts in its folder',
    });
  }
  if (isFile(userConfigFile(env))) await addFile(userConfigFile(env), 'chosen');
  layers.push(...variableLayers(env));

  // Even the one in the home folder needs trust, since other programs and agents write to it.
  const claudeFiles = findClaudeSettings(root, env);
  if (claudeFiles.length) {
    const { readClaudeSettings } = await import('./claude/settings-file.ts');
    for (const read of readClaudeSettings(claudeFiles)) {
      layers.push({ source: read.path, config: read.config, file: read.path });
      warnings.push(...read.warnings);
      findings.push(...read.findings);
    }
  }

  const dotenv = join(launchDir, '.env');
  if (isFile(dotenv)) {
    const { parse } = await import('dotenv');
    try {
      layers.push(...variableLayers(parse(readText(dotenv)), dotenv));
    } catch (error) {
      // The file belongs to the project, and may have nothing to do with Tarn.
      warnings.push((error as Error).message);
    }
  }

  await markUntrusted(layers, env);
  for (const layer of layers) {
    if (!layer.untrusted) layer.config = withVariablesFilled(layer.config, env);
  }
  const files = [...local, mcpFile, ...claudeFiles.map(({ path }) => path)];
  if (named) files.push(resolve(launchDir, named));
  if (namedMcpFile) files.push(namedMcpFile);
  return { layers, warnings, findings, files };
}
