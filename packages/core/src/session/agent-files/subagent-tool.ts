// The `agent` tool of a session that has named subagents.
import * as z from 'zod';
import { agent } from '../../tools/agent.ts';
import { includesTool } from '../../tools/selection.ts';
import { renamed } from '../../tools/synonyms.ts';
import { defineTool, type Role, type Tool } from '../../tools/tool.ts';
import type { Subagent } from './types.ts';

function roleOf({ name, prompt, tools, withheldTools, model }: Subagent): Role {
  const mayUse = (tool: Tool) => (!tools || includesTool(tools, tool)) && !includesTool(withheldTools, tool);
  return { name, prompt, model, mayUse };
}

export function agentToolFor(subagents: Subagent[]): Tool {
  const named = (name: string | undefined) => subagents.find((subagent) => subagent.name === name);
  const listing = subagents.map(({ name, description }) => `- ${name}: ${description}`).join('\n');
  const names = subagents.map(({ name }) => name);
  return defineTool({
    ...agent,
    description: `${agent.description}\nGive a name when one of these specialists fits the job:\n${listing}`,
    input: agent.input.extend({ name: z.enum(names).optional() }),
    translate: (given) => renamed(given, { name: ['subagent_type'] }),
    subject: ({ name, prompt }) => (name ? `${name}: ${prompt}` : prompt),
    ruleNames: (input) => (input.name ? [`agent:${input.name}`] : (agent.ruleNames?.(input) ?? [])),
    run({ name, prompt, read_only = false }, { delegate }) {
      const subagent = named(name);
      return delegate(prompt, read_only || Boolean(subagent?.readOnly), subagent && roleOf(subagent));
    },
  });
}
