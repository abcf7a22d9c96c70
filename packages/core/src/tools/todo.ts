import * as z from 'zod';
import { Todo } from '../protocol/inputs.ts';
import { eachOf, renamed, reworded } from './synonyms.ts';
import { defineTool, type Fields } from './tool.ts';

const STATUSES = {
  completed: 'done',
  complete: 'done',
  'in-progress': 'in_progress',
  'not-started': 'pending',
  not_started: 'pending',
  todo: 'pending',
};

function translateItem(given: Fields): Fields {
  const { text, status = 'pending', description } = renamed(given, { text: ['content', 'step', 'title', 'task'] });
  // A plan has no such state, and the item must not pass for work that was done.
  if (status === 'cancelled') return { text: `(cancelled) ${text ?? description}`, status: 'done' };
  return { text: text ?? description, status: reworded(status, STATUSES) };
}

function translate(given: Fields): Fields {
  const { items, ...others } = renamed(given, { items: ['todos', 'plan', 'todo_list', 'tasks'] });
  return { ...others, items: eachOf(items, translateItem) };
}

export const todo = defineTool({
  name: 'todo',
  otherNames: ['todo_write', 'write_todos', 'update_plan'],
  description:
    'Keep the plan that the user sees, for work of several stages. Send the whole list each time, up to 50 items.',
  input: z.object({ items: z.array(Todo).max(50) }),
  translate,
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
