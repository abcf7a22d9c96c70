import * as z from 'zod';
import { defineTool } from './tool.ts';

export const agent = defineTool({
  name: 'agent',
  description:
    'Hand a self-contained job to a subagent, and get only its final report. It sees nothing of this conversation, so say all that it needs. It cannot start subagents.',
  input: z.object({
    prompt: z.string().min(1),
    read_only: z
      .boolean()
      .optional()
      .describe('It only reads and searches, with no shell; several such calls run together'),
  }),
  kind: () => 'delegate',
  replayable: false,
  subagents: 'none',
  subject: ({ prompt }) => prompt,
  // Claude Code's names for its built-in subagents, by which a team's rules restrict them.
  ruleNames: ({ read_only }) => [read_only ? 'agent:explore' : 'agent:general-purpose'],
  // Each of its own calls passes the gate.
  access: () => [],
  serial: ({ read_only }) => !read_only,
  run: ({ prompt, read_only = false }, { delegate }) => delegate(prompt, read_only),
});
