import { randomUUID } from 'node:crypto';
import { bareResult } from '../../protocol/failure.ts';
import type { AgentOptions, Attempt, CommandOf, Event, Result } from '../../protocol/index.ts';
import type { Agent } from '../agent.ts';

export type AttemptsPlan = Omit<CommandOf<'attempts'>, 'type' | 'tag'> & { signal?: AbortSignal };

/**
 * Sends the `attempts` command, and calls `onUpdate` with all the attempts whenever one changes. If the plan names no
 * models, they use the one in `options`, or else the agent's.
 */
export async function runAttempts(
  agent: Agent,
  options: Pick<AgentOptions, 'provider' | 'model'>,
  { signal, ...plan }: AttemptsPlan,
  onUpdate: (attempts: Attempt[]) => void,
): Promise<Result> {
  if (signal?.aborted) return bareResult('interrupted', 'Interrupted.', agent.info.sessionId);
  const usualModels = options.model ? [`${options.provider ?? agent.info.provider}:${options.model}`] : undefined;
  const models = plan.models?.length ? plan.models : usualModels;
  const tag = randomUUID();
  const attempts: Attempt[] = [];
  function follow(event: Event): void {
    if (event.type !== 'attempt') return;
    attempts[event.attempt.number - 1] = event.attempt;
    onUpdate(attempts);
  }
  const interrupt = () => agent.send({ type: 'interrupt', tag }).catch(() => {});
  agent.on('event', follow);
  signal?.addEventListener('abort', interrupt);
  try {
    return await agent.send({ type: 'attempts', ...plan, models, tag });
  } finally {
    agent.off('event', follow);
    signal?.removeEventListener('abort', interrupt);
  }
}
