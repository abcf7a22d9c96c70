// What a frontend can ask about a session.
import type { History } from '../journal/fold-history.ts';
import type { Answers } from '../protocol/index.ts';
import type { Shell } from '../shell/shell.ts';

export { modelChoices } from '../config/choices.ts';
export { completePath } from '../files/complete.ts';

export function measureContext({ system, tools, messages }: History): Answers['context'] {
  const sizes = {
    'System prompt': system.length,
    'Tool schemas': JSON.stringify(tools).length,
    'Your messages': 0,
    Replies: 0,
    'Tool output': 0,
  };
  for (const message of messages) {
    if (message.role !== 'assistant')
      sizes[message.role === 'user' ? 'Your messages' : 'Tool output'] += message.text.length;
    else
      for (const block of message.blocks)
        sizes.Replies += (block.type === 'call' ? block.arguments : block.text).length;
  }
  return sizes;
}

export async function listJobs({ jobs }: Shell, stop?: number): Promise<Answers['jobs']> {
  if (stop) await jobs[stop - 1]?.stop();
  return Promise.all(
    jobs.map(async (job, i) => ({
      id: i + 1,
      command: job.command,
      status: await job.status(),
      tail: job.output.tail(),
    })),
  );
}
