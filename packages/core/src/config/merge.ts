// The settings to which every source adds, where for the others the first source wins.

import type { Env } from '../base/env.ts';
import { type Layer, pick } from './layers.ts';
import type { Ledger } from './ledger.ts';
import type { Effect, Permissions } from './permissions.ts';
import type { Config, McpServer } from './schema.ts';

export interface Extensions {
  web: NonNullable<Config['web']>;
  /** Those that are to start. */
  mcpServers: Record<string, McpServer>;
  hooks: Required<NonNullable<Config['hooks']>>;
}

export function mergeRules(layers: Layer[], root: string, ledger: Ledger): Permissions {
  const merged: Record<Effect, string[]> = { allow: [], ask: [], deny: [] };
  for (const layer of layers) {
    for (const effect of ['allow', 'ask', 'deny'] as const) {
      const value = [layer.config.permissions, layer.config.projects?.[root]].flatMap((rules) => rules?.[effect] ?? []);
      if (layer.untrusted && effect === 'allow') continue;
      for (const rule of value) {
        merged[effect].push(rule);
        ledger.take(`permissions.${effect}.${merged[effect].length}`, { value: rule, layer }, undefined);
      }
    }
  }
  return merged;
}

export function extensions(layers: Layer[], env: Env, ledger: Ledger): Extensions {
  const found: Extensions = {
    web: {},
    mcpServers: {},
    hooks: { before_tool: [], after_tool: [], turn_end: [] },
  };
  for (const layer of layers.toReversed()) {
    const { mcp_servers = {}, allow_mcp_servers: allowed, hooks = {} } = layer.config;
    for (const [name, server] of Object.entries(mcp_servers)) {
      if (server.disabled) delete found.mcpServers[name];
      if (server.disabled || (allowed && !allowed.includes(name))) continue;
      found.mcpServers[name] = server;
      for (const [, variable] of JSON.stringify(server).matchAll(/\$\{([A-Z_\d]+)\}/g))
        ledger.warnings.push(`The MCP server ${name} needs $${variable}, which is not set.`);
      ledger.take(
        `mcp_servers.${name}`,
        { layer, value: server.command ?? (server.url ?? server.http_url)?.replace(/\?.*/, '') },
        undefined,
      );
    }
    for (const when of ['before_tool', 'after_tool', 'turn_end'] as const) {
      for (const hook of hooks[when] ?? []) {
        found.hooks[when].push(hook);
        ledger.take(`hooks.${when}.${found.hooks[when].length}`, { layer, value: hook.command }, undefined);
      }
    }
  }
  // One source gives the whole section, so that a key never meets another source's address.
  const web = pick(layers, (config) => config.web);
  if (web)
    ledger.take('web', { ...web, value: { ...web.value, search_key: web.value.search_key && '****' } }, undefined);
  const keys = { tavily: env.TAVILY_API_KEY, brave: env.BRAVE_API_KEY, searxng: undefined };
  const search = web?.value.search ?? (keys.brave && !keys.tavily ? 'brave' : 'tavily');
  return { ...found, web: { search, search_key: keys[search] || undefined, ...web?.value } };
}
