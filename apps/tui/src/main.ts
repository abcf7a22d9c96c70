import { createAgent, printable } from '@tarn/core';
import type { Chat } from './chat.ts';
import type { Beginning } from './first-session.ts';
import { Terminal } from './terminal/terminal.ts';

export interface ChatOptions extends Beginning {
  mouse: boolean;
}

const INTERRUPTED = 130;

function farewell({ view: { past }, info }: Chat): string {
  if (!info || info.provider === 'script' || !past.steps.all.length) return '';
  return printable(`${past.lastAnswer}\n\nTo continue: tarn --resume ${info.sessionId}\n`.trimStart());
}

/** Runs the full-screen chat, and gives the exit code. */
export async function startChat(given: ChatOptions): Promise<number> {
  const options = { ...given.options, approvals: true, lakeview: true };
  // The worker starts first, and loads on its own thread while this one loads Ink.
  const opening = createAgent(options);
  opening.catch(() => {});
  const terminal = new Terminal(given.mouse);
  let chat: Chat | undefined;
  try {
    return await new Promise<number>((resolve, crash) => {
      const interrupt = () => resolve(INTERRUPTED);
      process
        .on('SIGTERM', interrupt)
        .on('SIGHUP', interrupt)
        .on('SIGINT', () => Date.now() - terminal.lentUntil > 500 && interrupt());
      for (const stream of [process.stdin, process.stdout]) stream.on('error', interrupt).on('close', interrupt);
      process.on('uncaughtException', crash).on('unhandledRejection', crash);
      terminal.enter();
      const start = async () => {
        await (await import('./dock/yoga.ts')).loadLayoutEngine();
        const { mountChat, openFirst } = await import('./mount.ts');
        chat = mountChat(
          { terminal, quit: () => resolve(0), crash },
          { ...options, resume: undefined, fork: undefined },
        );
        await openFirst(chat, opening, given);
      };
      start().catch(crash);
    });
  } finally {
    terminal.close();
    if (chat) terminal.write(farewell(chat));
    await (chat?.agent ?? (await opening.catch(() => undefined)))?.close();
  }
}
