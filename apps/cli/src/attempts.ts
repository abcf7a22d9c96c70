import { type AgentOptions, describeAttempt } from '@tarn/core';
import { modelOptions, runAttempts } from '@tarn/core/attempts';
import type { RunFlags } from './flags.ts';
import { stopSignal, withAgent } from './headless.ts';
import { LiveTable } from './live-table.ts';

export function attempts(task: string, given: AgentOptions, flags: RunFlags): Promise<number> {
  const { attempts = 1, verify, concurrency, votes, model: models, output } = flags;
  const [signal, table] = [stopSignal(), new LiveTable()];
  const options = { ...given, ...modelOptions(models?.[0]) };
  return withAgent(options, output, signal, (parent) =>
    runAttempts(
      parent,
      { ...given, model: options.model, provider: given.provider ?? parent.info.provider },
      { task, attempts, verify, concurrency, votes, models, signal },
      (all) => table.update(all.map((attempt) => ({ key: attempt.state, text: describeAttempt(attempt) }))),
    ).finally(() => table.flush()),
  );
}
