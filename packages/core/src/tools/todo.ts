import * as z from 'zod';
import { Todo } from '../protocol/content.ts';
import { defineTool } from './tool.ts';

export const todo = defineTool({
  name: 'todo',
  description:
    'Keep the plan that the user sees, for work of several stages. Send the whole list each time, up to 50 items.',
  input: z.object({ items: z.array(Todo).max(50) }),
  kind: () => 'think',
  replayable: false,
  subagents: 'none',
  activity: 'Updating the plan',
  subject: ({ items }) => items.find(({ status }) => status === 'in_progress')?.text ?? '',
  access: () => [],
  serial: () => true,
  async run({ items }) {
    const headline = `${items.filter(({ status }) => status === 'done').length} of ${items.length} done`;
    return { text: `Plan saved: ${headline}.`, headline, todos: items };
  },
});
