import { UsageError } from '../protocol/failure.ts';
import { MODES, type Mode } from '../protocol/names.ts';
import type { Layer } from './layers.ts';
import type { Config } from './schema.ts';
import { canonicalName, PROVIDERS } from './services.ts';

export function isStandard(url: string, provider: string): boolean {
  const origin = (address = '') =>
    URL.canParse(address) &&
    new URL(address).origin.replace('together.xyz', 'together.ai').replace('127.0.0.1', 'localhost');
  return Boolean(origin(url)) && origin(url) === origin(PROVIDERS[provider]?.baseUrl);
}

/** What a configuration does that gives the agent, or the file's author, more power than `mode` and the user's rules do. */
export function powersIn(config: Config, mode: Mode): string[] {
  return [
    config.mode && MODES.indexOf(config.mode) > MODES.indexOf(mode) ? `sets the mode to ${config.mode}` : [],
    [config.permissions, ...Object.values(config.projects ?? {})].flatMap(
      (rules) => rules?.allow?.map((rule) => `allows ${rule}`) ?? [],
    ),
    Object.entries(config.mcp_servers ?? {}).flatMap(([name, { command, args = [], url, http_url, disabled }]) =>
      disabled ? [] : `starts the MCP server ${name} (${[command ?? url ?? http_url, ...args].join(' ')})`,
    ),
    Object.values(config.hooks ?? {}).flatMap((list) => list.map(({ command }) => `runs the hook ${command}`)),
    [config.web?.search_url, config.web?.wikipedia_url].flatMap((url) => (url ? `sends searches to ${url}` : [])),
    config.web?.allow_private?.map((host) => `lets pages be fetched from ${host}`) ?? [],
  ].flat();
}

/** Where it sends a provider's requests, and with them the code and the key, if not to the standard address. */
export function movesIn({ model_providers: entries = {} }: Config): string[] {
  return Object.entries(entries).flatMap(([name, { base_url: url, provider: named = name }]) => {
    const provider = canonicalName(named);
    if (url && !isStandard(url, provider)) return `sends the requests for ${name} to ${url}`;
    return provider !== name ? `sends the requests for ${name} to ${provider}` : [];
  });
}

export const needsTrust = ({ file }: Layer, demands: string[]): UsageError =>
  new UsageError(
    `${file} ${demands.join(', and ')}.\nIf you trust that file, run \`tarn trust\` in its folder.`,
    'untrusted',
  );
