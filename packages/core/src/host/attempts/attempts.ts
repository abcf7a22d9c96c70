import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { bareResult, UsageError } from '../../protocol/failure.ts';
import type { AgentOptions, Attempt, CommandOf, Event, Result } from '../../protocol/index.ts';
import type { Agent } from '../agent.ts';

export type AttemptsPlan = Omit<CommandOf<'attempts'>, 'type' | 'tag'> & { signal?: AbortSignal };

/** These choose the attempts' model, or have no bearing on attempts. */
const MAY_DIFFER = ['provider', 'model', 'cwd', 'mode', 'approvals', 'lakeview', 'tools'];

/** A limit or a rule that only `options` has would otherwise be dropped in silence. */
function requireSameOptions(agent: Agent, options: AgentOptions): void {
  const own: Record<string, unknown> = { env: process.env, ...agent.options };
  const differing = Object.entries(options)
    .filter(([name, value]) => value !== undefined && !MAY_DIFFER.includes(name))
    .filter(([name, value]) => !isDeepStrictEqual(value, own[name]))
    .map(([name]) => name);
  if (differing.length) {
    throw new UsageError(`Attempts use their agent's options. Give these to createAgent: ${differing.join(', ')}.`);
  }
}

/**
 * Sends the `attempts` command, and calls `onUpdate` with all the attempts whenever one changes. If the plan names no
 * models, they use the one in `options`, or else the agent's.
 */
export async function runAttempts(
  agent: Agent,
  options: AgentOptions,
  { signal, ...plan }: AttemptsPlan,
  onUpdate: (attempts: Attempt[]) => void,
): Promise<Result> {
  requireSameOptions(agent, options);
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
