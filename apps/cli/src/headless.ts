import { fstatSync } from 'node:fs';
import { type Agent, type AgentOptions, bareResult, createAgent } from '@tarn/core';
import { EXIT_CODES } from './exit-codes.ts';
import { createReporter, type Output } from './reporter.ts';
import { say, stdoutClosed } from './streams.ts';

const hasTerminal = () => fstatSync(2).isCharacterDevice() && process.stderr.isTTY && process.stdin.isTTY;

/** Runs one turn without the UI, and gives the exit code. */
export async function runHeadless(prompt: string, options: AgentOptions, output: Output): Promise<number> {
  const reporter = createReporter(output);
  let agent: Agent | undefined;
  let stopping = false;
  const stop = () => {
    stopping = true;
    void agent?.interrupt();
  };
  // A second signal does not wait. The shell's supervisor still ends every command.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => (stopping ? process.exit(EXIT_CODES.interrupted) : stop()));
  stdoutClosed.addEventListener('abort', stop);

  const opened = await createAgent({ ...options, approvals: hasTerminal() });
  agent = opened;
  for (const warning of agent.info.warnings) say(warning);
  agent.on('event', async (event) => {
    reporter.event(event);
    if (event.type === 'approval_request') await (await import('./approve.ts')).askOnTerminal(opened, event);
  });
  try {
    const result = stopping ? bareResult('interrupted', 'Interrupted.') : await agent.prompt(prompt);
    if (!stdoutClosed.aborted) reporter.result(result);
    return EXIT_CODES[result.status];
  } finally {
    await agent.close();
  }
}
