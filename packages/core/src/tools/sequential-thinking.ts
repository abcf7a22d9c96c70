import * as z from 'zod';
import { parseArguments } from '../protocol/blocks.ts';
import { defineTool } from './tool.ts';

const NAME = 'sequential_thinking';

export const sequentialThinking = defineTool({
  name: NAME,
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
  kind: () => 'think',
  replayable: false,
  subject: ({ thought }) => thought,
  access: () => [],
  serial: () => true,
  async run(input, { earlierCalls }) {
    const { thought_number, total_thoughts, next_thought_needed } = input;
    const earlier = earlierCalls.filter(({ call, outcome }) => call.name === NAME && outcome === 'ok');
    const thoughts = [...earlier.map(({ call }) => parseArguments(call)), input];
    const branching = thoughts.filter((thought) => thought.branch_from_thought && thought.branch_id);
    const state = {
      thought_number,
      total_thoughts: Math.max(total_thoughts, thought_number),
      next_thought_needed,
      branches: [...new Set(branching.map((thought) => thought.branch_id))],
      thought_history_length: thoughts.length,
    };
    return { text: JSON.stringify(state), headline: `${thought_number} of ${state.total_thoughts}` };
  },
});
