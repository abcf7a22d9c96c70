// Questions about the set-up that need no session.
import { resolveEndpoint } from '../../config/endpoint.ts';
import { Ledger, type Setting } from '../../config/ledger.ts';
import { loadSettings } from '../../config/settings.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { AgentOptions } from '../../protocol/index.ts';
import { PROFILES, type Profile } from '../../protocol/names.ts';
import { ALL_TOOLS, TOOLS } from '../../tools/profiles.ts';

export { detectSandbox } from '../../exec/sandbox/detect.ts';
export { requireCommands } from '../../session/require-commands.ts';
export { type Check, diagnose } from './diagnose.ts';
export { runSettings } from './run-settings.ts';
export { checkProvider, describeProviders, type ProviderChoice, saveProvider } from './setup.ts';

/** Every setting with its source, keys masked: first those in use, then those of other configured providers. */
export async function describeConfig(options: AgentOptions): Promise<{ settings: Setting[]; warnings: string[] }> {
  const { layers, env, ledger, endpoint, problem } = await loadSettings(options);
  const warnings = [...ledger.warnings, ...(problem ? [problem.message] : [])];
  const others = new Ledger();
  for (const name of new Set(layers.flatMap(({ config }) => Object.keys(config.model_providers ?? {})))) {
    try {
      if (name !== endpoint.provider) resolveEndpoint(name, layers, env, others);
    } catch (error) {
      warnings.push(messageOf(error));
    }
  }
  const written = [...others.settings.values()].filter(({ source }) => source !== 'default');
  return { settings: [...ledger.settings.values(), ...written], warnings };
}

export function describeTools(): { name: string; description: string; profiles: Profile[] }[] {
  return ALL_TOOLS.filter((tool, index) => index === ALL_TOOLS.findIndex(({ name }) => name === tool.name)).map(
    ({ name, description }) => ({
      name,
      description,
      profiles: PROFILES.filter((profile) => TOOLS[profile].some((tool) => tool.name === name)),
    }),
  );
}

export { type Untrusted, untrustedFiles } from './trust.ts';

/** The MCP SDK loads only for these. */
export const mcpLogins = () => import('./mcp-login.ts');
