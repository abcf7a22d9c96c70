import * as z from 'zod';
import { defineTool } from './tool.ts';

export const sequentialThinking = defineTool({
  name: 'sequential_thinking',
  description:
    'Work through a hard problem one thought at a time. A thought may revise an earlier one or branch from it, and the total is only an estimate. Changes nothing; skip it when the next step is plain.',
  input: z.object({
    thought: z.string(),
    next_thought_needed: z.boolean(),
    thought_number: z.int().min(1),
    total_thoughts: z.int().min(1),
    is_revision: z.boolean().optional(),
    revises_thought: z.int().optional(),
    branch_from_thought: z.int().optional(),
    branch_id: z.string().optional(),
    needs_more_thoughts: z.boolean().optional(),
  }),
  subject: ({ thought }) => thought,
  access: () => [],
  serial: true,
  async run({ thought_number, total_thoughts, next_thought_needed, branch_from_thought, branch_id }, { memory }) {
    memory.thoughts ??= { count: 0, branches: new Set() };
    if (branch_from_thought && branch_id) memory.thoughts.branches.add(branch_id);
    const state = {
      thought_number,
      total_thoughts: Math.max(total_thoughts, thought_number),
      next_thought_needed,
      branches: [...memory.thoughts.branches],
      thought_history_length: ++memory.thoughts.count,
    };
    return { text: JSON.stringify(state), headline: `${thought_number} of ${state.total_thoughts}` };
  },
});
