// The core's end of the channel: validates each command, hands it to the session and answers it.

import { parentPort } from 'node:worker_threads';
import * as z from 'zod';
import { type Answers, COMMANDS, type Command, type HostMessage } from './protocol/commands.ts';
import { messageOf, UsageError } from './protocol/failure.ts';
import { openSession } from './session/open-session.ts';
import { Outbox } from './session/outbox.ts';
import { Session } from './session/session.ts';

const outbox = new Outbox((message) => parentPort?.postMessage(message));
let session: Session | undefined;

async function handle(command: Command): Promise<Answers[keyof Answers]> {
  if (command.type === 'close') {
    await session?.close();
    // After the answers that closing settled have been posted.
    setImmediate(() => process.exit(0));
    return undefined;
  }
  if (command.type === 'open') {
    session ??= new Session(await openSession(command.options, (event) => outbox.emit(event)));
    const { timeline } = session.parts.recorder;
    if (timeline.unfinished && timeline.snapshot) await (await session.safeguards()).checkpoints.recover();
    return session.parts.info;
  }
  if (!session) throw new UsageError('Send `open` first.');
  switch (command.type) {
    case 'prompt':
      return session.prompt(command);
    case 'steer':
      return session.steer(command);
    case 'interrupt':
      return void session.interrupt(command.tag);
    case 'approve':
      return void session.approve(command);
    case 'run_command':
      return session.runCommand(command.command);
    case 'set_model':
      return session.setModel(command);
    case 'host_result':
      return void session.toolbox.takeHostResult(command);
    case 'hold':
      return session.hold(command);
    case 'charge':
      return session.charge(command.usd);
    case 'set_mode':
      return void Object.assign(session.parts.info, { mode: command.mode });
    default:
      return (await import('./session/requests.ts')).answer(session, command);
  }
}

parentPort?.on('message', async ({ id, command }: HostMessage) => {
  try {
    const schema = COMMANDS[/^(open|prompt|close)$/.test(command?.type) ? 'first' : 'other'];
    // Compiling a schema pays off for a journal's thousands of lines, but not for a few commands.
    const parsed = schema.safeParse(command, { jitless: true });
    if (!parsed.success) throw new UsageError(z.prettifyError(parsed.error));
    outbox.answer({ id, answer: await handle(parsed.data) });
  } catch (error) {
    outbox.answer({ id, error: messageOf(error), fault: error instanceof UsageError ? error.fault : undefined });
  }
});
