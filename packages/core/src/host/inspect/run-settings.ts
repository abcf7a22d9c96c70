import { redactor } from '../../base/redact.ts';
import { loadSettings } from '../../config/settings.ts';
import type { AgentOptions } from '../../protocol/index.ts';

/**
 * The settings that decide how an agent works, whatever their source, under their names in the configuration. They are
 * fit to publish, since they hold no key, header or address.
 */
export async function runSettings(options: AgentOptions): Promise<Record<string, unknown>> {
  const settings = await loadSettings(options);
  const { endpoint, permissions } = settings;
  const lists = {
    tools: settings.tools,
    mcp_servers: Object.keys(settings.mcpServers),
    hooks: Object.entries(settings.hooks).flatMap(([when, hooks]) => hooks.map(({ command }) => `${when}: ${command}`)),
    allow: permissions.allow,
    ask: permissions.ask,
    deny: permissions.deny,
  };
  return redactor(settings.secrets)({
    ...endpoint.body,
    provider: endpoint.provider,
    api: endpoint.api,
    model: endpoint.model,
    effort: endpoint.effort,
    max_tokens: endpoint.maxTokens,
    profile: settings.profile,
    mode: settings.mode,
    tool_format: settings.toolFormat,
    max_steps: settings.maxSteps,
    max_cost: settings.maxCost,
    timeout: settings.timeout,
    only_tools: settings.onlyTools,
    system_prompt: settings.systemPrompt,
    append_system_prompt: settings.appendSystemPrompt,
    ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length)),
  });
}
