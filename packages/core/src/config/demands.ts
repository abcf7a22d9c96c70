import { UsageError } from '../protocol/failure.ts';
import { MODES, type Mode } from '../protocol/names.ts';
import type { Layer } from './layers.ts';
import type { Config } from './schema.ts';
import { canonicalName, PROVIDERS } from './services.ts';

/** The same for two names of one service. */
const originOf = (url: string) =>
  new URL(url).origin.replace('together.xyz', 'together.ai').replace('127.0.0.1', 'localhost');

export function isStandard(url: string, provider: string): boolean {
  const standard = PROVIDERS[provider]?.baseUrl;
  return standard !== undefined && URL.canParse(url) && originOf(url) === originOf(standard);
}

const loosensMode = (config: Config, mode: Mode) =>
  config.mode !== undefined && MODES.indexOf(config.mode) > MODES.indexOf(mode);

/** What a configuration does that gives the agent, or the file's author, more power than `mode` and the user's rules do. */
export function powersIn(config: Config, mode: Mode): string[] {
  const powers: string[] = [];
  if (loosensMode(config, mode)) powers.push(`sets the mode to ${config.mode}`);
  for (const rules of [config.permissions, ...Object.values(config.projects ?? {})]) {
    for (const rule of rules?.allow ?? []) powers.push(`allows ${rule}`);
  }
  for (const folder of config.add_dirs ?? []) powers.push(`adds the folder ${folder}`);
  for (const [name, server] of Object.entries(config.mcp_servers ?? {})) {
    const target = [server.command ?? server.url ?? server.http_url, ...(server.args ?? [])].join(' ');
    if (!server.disabled) powers.push(`starts the MCP server ${name} (${target})`);
  }
  for (const { command } of Object.values(config.hooks ?? {}).flat()) powers.push(`runs the hook ${command}`);
  for (const url of [config.web?.search_url, config.web?.wikipedia_url]) {
    if (url) powers.push(`sends searches to ${url}`);
  }
  for (const host of config.web?.allow_private ?? []) powers.push(`lets pages be fetched from ${host}`);
  return powers;
}

/** The configuration without all that `powersIn` names. */
export function withoutPowers(config: Config, mode: Mode): Config {
  const restricting = (rules: Config['permissions']) => ({ ask: rules?.ask, deny: rules?.deny });
  const projects = Object.entries(config.projects ?? {}).map(([folder, rules]) => [folder, restricting(rules)]);
  const disabledServers = Object.entries(config.mcp_servers ?? {}).filter(([, server]) => server.disabled);
  return {
    ...config,
    mode: loosensMode(config, mode) ? undefined : config.mode,
    permissions: restricting(config.permissions),
    projects: Object.fromEntries(projects),
    mcp_servers: Object.fromEntries(disabledServers),
    add_dirs: undefined,
    hooks: undefined,
    web: powersIn({ web: config.web }, mode).length ? undefined : config.web,
  };
}

/** Where it sends a provider's requests, and with them the code and the key, if not to the standard address. */
export function movesIn(config: Config): string[] {
  const moves: string[] = [];
  for (const [name, entry] of Object.entries(config.model_providers ?? {})) {
    const provider = canonicalName(entry.provider ?? name);
    const url = entry.base_url;
    if (url && !isStandard(url, provider)) moves.push(`sends the requests for ${name} to ${url}`);
    else if (provider !== name) moves.push(`sends the requests for ${name} to ${provider}`);
  }
  return moves;
}

export const needsTrust = ({ file }: Layer, demands: string[]): UsageError =>
  new UsageError(
    `${file} ${demands.join(', and ')}.\nIf you trust that file, run \`tarn trust\` in its folder.`,
    'untrusted',
  );
