import type { AgentOptions, Result } from '../../protocol/index.ts';
import type { Agent } from '../agent.ts';
import { type AttemptsPlan, runAttempts } from './attempts.ts';

export function runAttemptsInSession(agent: Agent, _: AgentOptions, plan: AttemptsPlan): Promise<Result> {
  return runAttempts(agent, {}, plan, () => {});
}
