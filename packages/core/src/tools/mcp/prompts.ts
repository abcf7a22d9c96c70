// A server's prompts, which the user sends as /mcp__SERVER__PROMPT.
import * as z from 'zod';
import { splitWords } from '../../base/split-words.ts';
import { oneLine } from '../../base/wording.ts';
import type { SessionInfo } from '../../protocol/index.ts';

export const RemotePrompt = z.object({
  name: z.string(),
  description: z.string().optional().catch(undefined),
  arguments: z.array(z.object({ name: z.string(), required: z.boolean().optional().catch(undefined) })).catch([]),
});
export type RemotePrompt = z.infer<typeof RemotePrompt>;

const hintFor = (prompt: RemotePrompt) =>
  prompt.arguments.map(({ name, required }) => (required ? name : `[${name}]`)).join(' ');

export function asCommand(server: string, prompt: RemotePrompt): SessionInfo['skills'][number] {
  return {
    name: `mcp__${server}__${prompt.name}`.toLowerCase().replace(/[^\w-]/g, '_'),
    description: oneLine(prompt.description || prompt.name, 1024),
    path: `mcp:${server}/${prompt.name}`,
    argumentHint: hintFor(prompt) || undefined,
  };
}

/** Each word goes to one argument, in order, and the last argument takes all that remain. */
export function argumentsFor(prompt: RemotePrompt, typed: string): Record<string, string> {
  const words = splitWords(typed);
  const values: Record<string, string> = {};
  for (const [index, { name, required }] of prompt.arguments.entries()) {
    const value = index === prompt.arguments.length - 1 ? words.slice(index).join(' ') : words[index];
    if (value) values[name] = value;
    else if (required) throw new Error(`The prompt ${prompt.name} needs these after its name: ${hintFor(prompt)}.`);
  }
  return values;
}
