import type { Env } from '../base/env.ts';
import { type Layer, realKey } from './layers.ts';
import type { Extensions } from './merge.ts';
import type { McpServer } from './schema.ts';
import { SECRET_VARIABLES } from './services.ts';

const SECRET_NAME = /auth(?!or(?!i[sz]))|token|key(?!space|word|board)|secret|passw|cookie/i;
const SETTING_NAME = /[-_](mode|type|method|name|user|username|email|domain|host|region|provider|scopes?)$/i;
const PATH_OR_URL = /^[/~.]|^https?:/;

/** Headers and variables that are given to an MCP server under a name that suggests a secret. */
function tokensFor({ headers, env }: McpServer): string[] {
  return Object.entries({ ...headers, ...env })
    .filter(([name, value]) => SECRET_NAME.test(name) && !SETTING_NAME.test(name) && !PATH_OR_URL.test(value))
    .map(([, value]) => value.replace(/^(Bearer|Basic|Token) +/i, ''));
}

/** Every key that any source holds, in use or not. */
export function knownSecrets(layers: Layer[], { web, mcpServers }: Extensions, env: Env): string[] {
  const entries = layers.flatMap(({ config }) => Object.values(config.model_providers ?? {}));
  const keys = [
    ...entries.map((entry) => entry.api_key),
    web.search_key,
    ...Object.values(mcpServers).flatMap(tokensFor),
    ...SECRET_VARIABLES.map((name) => env[name]),
  ];
  return keys.flatMap((key) => realKey(key) ?? []);
}
