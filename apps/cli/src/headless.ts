import {
  type Agent,
  type AgentOptions,
  bareResult,
  createAgent,
  describeMissing,
  type Event,
  mentionsIn,
  type Result,
} from '@tarn/core';
import { EXIT_CODES } from './exit-codes.ts';
import { type Flags, readNamed } from './flags.ts';
import { hasTerminal } from './question.ts';
import { createReporter, type Output } from './reporter.ts';
import { say, stdoutClosed } from './streams.ts';

/** How often the core takes in more of a streaming reply: 15 times a second. */
export const FRAME_MS = 66;

/** Aborts at the first signal, or when stdout's reader has gone. A second signal does not wait. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => (stopping.signal.aborted ? process.exit(EXIT_CODES.interrupted) : stopping.abort()));
  }
  stdoutClosed.addEventListener('abort', () => stopping.abort());
  return stopping.signal;
}

function answerOnTerminal(agent: Agent): void {
  const open = new Map<string, AbortController>();
  agent.on('event', async (event) => {
    if (event.type === 'approval_answered') open.get(event.callId)?.abort();
    if (event.type !== 'approval_request') return;
    const closing = new AbortController();
    open.set(event.callId, closing);
    const { askOnTerminal } = await import('./approve.ts');
    askOnTerminal(agent, event, closing.signal);
  });
}

/** Opens an agent, reports what it does during `work`, and gives the exit code. */
export async function withAgent(
  options: AgentOptions,
  output: Output,
  signal: AbortSignal,
  work: (agent: Agent) => Promise<Result>,
  beforeReport?: (event: Event) => void,
): Promise<number> {
  const reporter = createReporter(output, options.lakeview);
  // Only stream-json prints the deltas.
  const frameMs = output === 'stream-json' ? undefined : FRAME_MS;
  const agent = signal.aborted ? undefined : await createAgent({ ...options, frameMs, approvals: hasTerminal() });
  try {
    let result = bareResult('interrupted', 'Interrupted.');
    if (agent && !signal.aborted) {
      for (const warning of agent.info.warnings) say(warning);
      if (beforeReport) agent.on('event', beforeReport);
      agent.on('event', (event) => reporter.event(event));
      answerOnTerminal(agent);
      signal.addEventListener('abort', () => agent.interrupt());
      result = await work(agent);
    }
    if (!stdoutClosed.aborted) reporter.result(result);
    return EXIT_CODES[result.status];
  } finally {
    await agent?.close();
  }
}

/** Runs one turn without the UI. The files that `typed` names with @ are attached, and those in piped text are not. */
export async function runHeadless(
  prompt: string | Promise<string>,
  options: AgentOptions,
  flags: Pick<Flags, 'output' | 'outputSchema'>,
  typed = '',
): Promise<number> {
  const signal = stopSignal();
  const outputSchema = flags.outputSchema
    ? readNamed<object>(flags.outputSchema, (json) => Object(JSON.parse(json)))
    : undefined;
  const text = await Promise.race([
    prompt,
    new Promise<string>((resolve) => signal.addEventListener('abort', () => resolve(''))),
  ]);
  return withAgent(options, flags.output, signal, (agent) => {
    const { paths, missing } = mentionsIn(typed, agent.info.cwd);
    if (missing.length) say(describeMissing(missing));
    return agent.prompt(text, { outputSchema, attach: paths });
  });
}
