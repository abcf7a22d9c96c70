import type * as z from 'zod';
import { readText } from '../base/read-text.ts';
import { UsageError } from '../protocol/failure.ts';
import type { Document } from './document.ts';
import { Config, ENTRY_FIELDS, FIELDS, INFO_FIELDS } from './schema.ts';
import { canonicalName } from './services.ts';

function unknownKeys(config: Config): string[] {
  const extra = (value: object, known: object, prefix = '') =>
    Object.keys(value).flatMap((key) => (key in known || key === '$schema' ? [] : prefix + key));
  const within = (name: 'model_providers' | 'model_info', known: object) =>
    Object.entries(config[name] ?? {}).flatMap(([key, entry]) => extra(entry, known, `${name}.${key}.`));
  return [...extra(config, FIELDS), ...within('model_providers', ENTRY_FIELDS), ...within('model_info', INFO_FIELDS)];
}

/** Parses a value from `document`, or else throws an error that gives the line of each mistake. */
export function checked<Value>(schema: z.ZodType<Value>, value: unknown, document: Document, path: string): Value {
  const result = schema.safeParse(value, { jitless: true });
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => {
    const line = document.lineOf(issue.path as string[]) ?? 1;
    return `${path}:${line}: ${issue.path.join('.') || 'the whole file'}: ${issue.message}`;
  });
  throw new UsageError(problems.join('\n'));
}

/** A file in the format `mcp` holds only `mcpServers`, as `.mcp.json` does. */
export async function readConfigFile(
  path: string,
  format: 'tarn' | 'mcp',
): Promise<{ config: Config; warnings: string[] }> {
  const { parseDocument } = /\.ya?ml$/i.test(path) ? await import('./yaml.ts') : await import('./json.ts');
  const document = parseDocument(readText(path), path);
  const value = format === 'mcp' ? { mcp_servers: Object(document.value).mcpServers } : (document.value ?? {});
  const config = checked(Config, value, document, path);
  const warnings = unknownKeys(config).map((key) => `${path}: Tarn has no setting "${key}", and ignores it.`);
  warnings.push(...(document.warnings ?? []));
  if (format === 'mcp' && !config.mcp_servers) warnings.push(`${path} has no "mcpServers", so it starts no server.`);
  const entries = Object.entries(config.model_providers ?? {}).map(([name, entry]) => [canonicalName(name), entry]);
  return { config: { ...config, model_providers: Object.fromEntries(entries) }, warnings };
}
