import { type AgentOptions, createAgent, printable } from '@tarn/core';
import type { Chat } from './chat.ts';
import { Terminal } from './terminal/terminal.ts';

export interface ChatOptions {
  options: AgentOptions;
  /** The first message, if any. */
  prompt: string;
  mouse: boolean;
  /** Start with the list of sessions. */
  pick: boolean;
  demo(): Promise<{ options: AgentOptions; prompt: string; label: string }>;
}

const INTERRUPTED = 130;

function farewell({ conversation, info }: Chat): string {
  if (!info || info.provider === 'script' || !conversation.steps.all.length) return '';
  return printable(
    `${conversation.transcript.lastAnswer}\n\nTo continue: tarn --resume ${info.sessionId}\n`.trimStart(),
  );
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
        const [{ Chat }, { mountDock }, { openFirst }] = await Promise.all([
          import('./chat.ts'),
          import('./dock/dock.tsx'),
          import('./first-session.ts'),
        ]);
        chat = new Chat(
          { terminal, quit: () => resolve(0), crash },
          { ...options, resume: undefined, fork: undefined },
        );
        mountDock(chat);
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
