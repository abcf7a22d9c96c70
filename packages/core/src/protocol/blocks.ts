import type { Block, Call } from './content.ts';

export const callsOf = (blocks: readonly Block[]): Call[] => blocks.filter((block) => block.type === 'call');

export const textOf = (blocks: readonly Block[], type: 'text' | 'reasoning' = 'text'): string =>
  blocks.flatMap((block) => (block.type === type && block.text ? block.text : [])).join('\n\n');

/** JavaScript accepts these, but servers would refuse every later request that replayed them. */
function strictly(key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new SyntaxError('a number is too large');
  const broken = !key.isWellFormed() || (typeof value === 'string' && !value.isWellFormed());
  if (broken) throw new SyntaxError('a string holds half a surrogate pair');
  return value;
}

/** A call's arguments as an object. Throws if they are anything else; no arguments at all mean `{}`. */
export function parseArguments(call: Call): Record<string, unknown> {
  const value: unknown = JSON.parse(call.arguments.trim() || '{}', strictly);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new SyntaxError('not a JSON object');
  return value as Record<string, unknown>;
}
