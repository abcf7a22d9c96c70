import { type AgentOptions, UsageError } from '@tarn/core';

export async function runAcp(_options: AgentOptions): Promise<void> {
  throw new UsageError('This build does not speak ACP.');
}
