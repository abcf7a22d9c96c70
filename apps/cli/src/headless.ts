import { type AgentOptions, bareResult, createAgent } from '@tarn/core';
import { EXIT_CODES } from './exit-codes.ts';
import { hasTerminal } from './question.ts';
import { createReporter, type Output } from './reporter.ts';
import { say, stdoutClosed } from './streams.ts';

/** Runs one turn without the UI, and gives the exit code. */
export async function runHeadless(
  prompt: string | Promise<string>,
  options: AgentOptions,
  output: Output,
): Promise<number> {
  const reporter = createReporter(output, options.lakeview);
  const stopping = new AbortController();
  // A second signal does not wait. The shell's supervisor still ends every command.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => (stopping.signal.aborted ? process.exit(EXIT_CODES.interrupted) : stopping.abort()));
  }
  stdoutClosed.addEventListener('abort', () => stopping.abort());
  const stopped = new Promise<undefined>((resolve) =>
    stopping.signal.addEventListener('abort', () => resolve(undefined)),
  );

  const text = await Promise.race([prompt, stopped]);
  const agent = text === undefined ? undefined : await createAgent({ ...options, approvals: hasTerminal() });
  try {
    let result = bareResult('interrupted', 'Interrupted.');
    if (agent && text && !stopping.signal.aborted) {
      for (const warning of agent.info.warnings) say(warning);
      agent.on('event', async (event) => {
        reporter.event(event);
        if (event.type === 'approval_request') (await import('./approve.ts')).askOnTerminal(agent, event);
      });
      stopped.then(() => agent.interrupt());
      result = await agent.prompt(text);
    }
    if (!stdoutClosed.aborted) reporter.result(result);
    return EXIT_CODES[result.status];
  } finally {
    await agent?.close();
  }
}
