// The settings to which every source adds, where for the others the first source wins.

import type { Env } from '../base/env.ts';
import { type Layer, pick } from './layers.ts';
import type { Ledger } from './ledger.ts';
import { EFFECTS, type Effect, type Permissions } from './permissions.ts';
import type { Config, Hook, HookEvent, McpServer } from './schema.ts';

export interface Extensions {
  web: NonNullable<Config['web']>;
  /** Those that are to start. */
  mcpServers: Record<string, McpServer>;
  hooks: Record<HookEvent, Hook[]>;
}

const rulesIn = ({ config }: Layer, root: string, effect: Effect): string[] =>
  [config.permissions, config.projects?.[root]].flatMap((rules) => rules?.[effect] ?? []);

export const givesRule = (layer: Layer, root: string, effect: Effect, rule: string): boolean =>
  rulesIn(layer, root, effect).some((written) => written.toLowerCase() === rule.toLowerCase());

export function mergeRules(layers: Layer[], root: string, ledger: Ledger): Permissions {
  const merged: Record<Effect, string[]> = { allow: [], ask: [], deny: [] };
  for (const layer of layers) {
    for (const effect of EFFECTS) {
      for (const rule of rulesIn(layer, root, effect)) {
        merged[effect].push(rule);
        ledger.take(`permissions.${effect}.${merged[effect].length}`, { value: rule, layer }, undefined);
      }
    }
  }
  return merged;
}

/** A server of a source that wins replaces one of the same name. */
function mergeMcpServers(layers: Layer[], ledger: Ledger): Extensions['mcpServers'] {
  const servers: Extensions['mcpServers'] = {};
  for (const layer of layers.toReversed()) {
    const { mcp_servers: given = {}, allow_mcp_servers: allowed } = layer.config;
    for (const [name, server] of Object.entries(given)) {
      if (server.disabled) delete servers[name];
      if (server.disabled || (allowed && !allowed.includes(name))) continue;
      servers[name] = server;
      for (const [, variable] of JSON.stringify(server).matchAll(/\$\{([A-Z_\d]+)\}/g)) {
        ledger.warnings.push(`The MCP server ${name} needs $${variable}, which is not set.`);
      }
      // A query may hold a key.
      const address = (server.url ?? server.http_url)?.replace(/\?.*/, '');
      ledger.take(`mcp_servers.${name}`, { layer, value: server.command ?? address }, undefined);
    }
  }
  return servers;
}

function mergeHooks(layers: Layer[], ledger: Ledger): Extensions['hooks'] {
  const hooks: Extensions['hooks'] = { before_tool: [], after_tool: [], turn_end: [], session_start: [], prompt: [] };
  for (const layer of layers.toReversed()) {
    for (const when of Object.keys(hooks) as HookEvent[]) {
      for (const hook of layer.config.hooks?.[when] ?? []) {
        hooks[when].push(hook);
        ledger.take(`hooks.${when}.${hooks[when].length}`, { layer, value: hook.command }, undefined);
      }
    }
  }
  return hooks;
}

/** One source gives the whole section, so that a key never meets another source's address. */
function takeWeb(layers: Layer[], env: Env, ledger: Ledger): Extensions['web'] {
  const web = pick(layers, (config) => config.web);
  if (web) {
    const shown = { ...web.value, search_key: web.value.search_key && '****' };
    ledger.take('web', { value: shown, layer: web.layer }, undefined);
  }
  const keys = { tavily: env.TAVILY_API_KEY, brave: env.BRAVE_API_KEY, searxng: undefined };
  const search = web?.value.search ?? (keys.brave && !keys.tavily ? 'brave' : 'tavily');
  return { search, search_key: keys[search] || undefined, ...web?.value };
}

export const extensions = (layers: Layer[], env: Env, ledger: Ledger): Extensions => ({
  mcpServers: mergeMcpServers(layers, ledger),
  hooks: mergeHooks(layers, ledger),
  web: takeWeb(layers, env, ledger),
});
