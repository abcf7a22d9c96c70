// The core's end of the channel: validates each command, hands it to its handler and answers it.

import { parentPort } from 'node:worker_threads';
import * as z from 'zod';
import { type Answers, type Command, parseCommand } from './protocol/commands.ts';
import { messageOf, UsageError } from './protocol/failure.ts';
import type { HostMessage } from './protocol/index.ts';
import { handle } from './session/commands/handlers.ts';
import { openSession } from './session/open-session.ts';
import { Outbox } from './session/outbox.ts';
import type { Session } from './session/session.ts';

const outbox = new Outbox((message) => parentPort?.postMessage(message));
let session: Session | undefined;

async function answerTo(command: Command): Promise<Answers[keyof Answers]> {
  if (command.type === 'open') {
    session ??= await openSession(command.options, (event) => outbox.emit(event));
    return session.info;
  }
  if (command.type === 'close') {
    await session?.close();
    // The answers to the commands that closing has ended are posted first.
    setImmediate(() => process.exit(0));
    return undefined;
  }
  if (!session) throw new UsageError('Send `open` first.');
  return handle(session, command);
}

parentPort?.on('message', async ({ id, command }: HostMessage) => {
  try {
    const parsed = parseCommand(command);
    if (!parsed.success) throw new UsageError(z.prettifyError(parsed.error));
    outbox.answer({ id, answer: await answerTo(parsed.data) });
  } catch (error) {
    outbox.answer({ id, error: messageOf(error), fault: error instanceof UsageError ? error.fault : undefined });
  }
});
