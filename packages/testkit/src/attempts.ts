import { bash, call, type Json, type Reply } from './script.ts';

/** What one attempt does: a command, or a reply, at each step. */
export type Way = (string | Reply)[];

/** All that the user and Tarn have said in a request of Anthropic's format. */
export function textIn({ messages }: Json): string {
  const blocks = messages.filter(({ role }: Json) => role === 'user').flatMap(({ content }: Json) => content);
  return blocks.map((block: Json) => block.text ?? '').join('\n');
}

/**
 * A model for attempts, in Anthropic's format. It goes the way that its name picks from `ways`, or else `ways.usual`,
 * and then finishes. `select` answers the selector, given its question.
 */
export function attempting(ways: Record<string, Way>, select: (question: string) => object = () => ({ patch: 1 })) {
  return (_: number, body: Json): Reply | string => {
    const text = textIn(body);
    if (text.includes('<patch number=')) return JSON.stringify(select(text));
    // The last command is there because Tarn sends back an answer that comes straight after an edit.
    const steps = [...(ways[body.model] ?? ways.usual ?? []), 'ls'];
    const step = steps[body.messages.filter(({ role }: Json) => role === 'assistant').length];
    if (step) return typeof step === 'string' ? bash(step) : step;
    const endsByTool = body.tools.some(({ name }: Json) => name === 'task_done');
    return endsByTool ? call('task_done', { summary: 'Fixed it.' }) : 'Fixed it.';
  };
}
