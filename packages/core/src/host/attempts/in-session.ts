import type { AttemptsRequest } from '../../journal/commands/frontend.ts';
import type { AgentOptions, Result } from '../../protocol/index.ts';
import type { Agent } from '../agent.ts';
import type { Attempt } from './attempt.ts';
import { runAttempts } from './attempts.ts';

/**
 * Runs attempts as the next turn of an open session, with the model that it now uses. The agent's listeners follow
 * them through `attempts` events. `openedWith` are the options of that agent, and must name the provider it began with.
 */
export function runAttemptsInSession(
  agent: Agent,
  openedWith: AgentOptions,
  plan: AttemptsRequest & { signal?: AbortSignal },
): Promise<Result> {
  const { provider, model } = agent.info;
  const options: AgentOptions = { ...openedWith, provider, model, profile: 'trae' };
  // An address or key from a flag belongs to the provider that it was given for.
  if (provider !== openedWith.provider) {
    options.baseUrl = undefined;
    options.apiKey = undefined;
  }

  function report(all: Attempt[]): void {
    const attempts = all.map(({ number, model, state, line, steps, costUsd }) => ({
      number,
      model,
      state,
      line,
      steps,
      costUsd,
    }));
    agent.emit('event', { type: 'attempts', attempts });
  }
  return runAttempts(agent, options, plan, report);
}
