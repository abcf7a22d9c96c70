import type { AgentOptions } from '../protocol/index.ts';
import { canonicalName, PROVIDERS } from './services.ts';

/** Reads MODEL, or PROVIDER:MODEL. A colon also stands in names such as `gpt-oss:20b`. */
export function modelOptions(name = ''): Pick<AgentOptions, 'provider' | 'model'> {
  const [first = '', ...rest] = name.split(':');
  const namesProvider = rest.length > 0 && Object.hasOwn(PROVIDERS, canonicalName(first));
  if (namesProvider) return { provider: first, model: rest.join(':') || undefined };
  return name ? { model: name } : {};
}
