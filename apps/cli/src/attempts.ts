import { type Agent, type AgentOptions, type Attempt, describeAttempt, type Event } from '@tarn/core';
import { modelOptions, runAttempts } from '@tarn/core/attempts';
import type { RunFlags } from './flags.ts';
import { stopSignal, withAgent } from './headless.ts';
import { LiveTable } from './live-table.ts';

/** The session uses the first model. With --provider, the first of that provider, to which a key or an address belongs. */
function modelOfSession({ provider }: AgentOptions, names: string[] = []): AgentOptions {
  const fits = (model: AgentOptions) => !provider || (model.provider ?? provider) === provider;
  return { model: undefined, ...names.map(modelOptions).find(fits) };
}

export function attempts(task: string, given: AgentOptions, flags: RunFlags): Promise<number> {
  const { attempts = 1, verify, concurrency, votes, model: models, output } = flags;
  const signal = stopSignal();
  const table = new LiveTable();
  const draw = (all: Attempt[]) => table.update(all.map((each) => ({ key: each.state, text: describeAttempt(each) })));
  const plan = { task, attempts, verify, concurrency, votes, models, signal };
  const work = (agent: Agent) => runAttempts(agent, {}, plan, draw).finally(() => table.leave());
  // What the reporter prints must go below the table, and not be drawn over.
  function beforeReport({ type }: Event): void {
    if (type === 'reply' || type === 'retry' || type === 'notice') table.leave();
  }
  return withAgent({ ...given, ...modelOfSession(given, models) }, output, signal, work, beforeReport);
}
