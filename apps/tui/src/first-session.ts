import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import { type Agent, type AgentOptions, UsageError } from '@tarn/core';
import type { Chat } from './chat.ts';
import type { Demo } from './remedies.ts';

/** How the chat was asked to begin. */
export interface Beginning {
  options: AgentOptions;
  /** The first message, if any. */
  prompt: string;
  /** Start with the list of sessions. */
  pick: boolean;
  demo: Demo;
}

/** Ink starts to listen in one turn of the event loop, and reads in the next what was typed while Tarn started. */
async function letTypedKeysEcho(): Promise<void> {
  await nextTurnOfLoop();
  await nextTurnOfLoop();
}

/** Opens the first session, by way of the set-up screen or the question of trust if need be. */
export async function openFirst(
  chat: Chat,
  first: Promise<Agent>,
  { options: { resume, fork }, prompt, pick, demo }: Beginning,
): Promise<void> {
  const open = async (opening?: Promise<Agent>): Promise<boolean> => {
    try {
      await chat.open({ resume, fork }, opening);
      return true;
    } catch (error) {
      if (!(error instanceof UsageError) || (error.fault !== 'no_key' && error.fault !== 'untrusted')) throw error;
      const { askKey, askTrust } = await import('./remedies.ts');
      const isPutRight = error.fault === 'no_key' ? await askKey(chat, demo) : await askTrust(chat);
      if (isPutRight) return open();
      chat.quit();
      return false;
    }
  };
  const opened = chat.work('', () => letTypedKeysEcho().then(() => open(first)));
  // These wait their turn, as does whatever the user types meanwhile.
  for (const text of [pick && '/resume', prompt]) if (text) void chat.submit(text);
  await opened;

  const info = chat.agent && (await chat.send({ type: 'info' }).catch(() => undefined));
  if (!info?.sandbox?.problem || info.mode === 'full') return;
  const { offerSandbox } = await import('./offer-sandbox.ts');
  await offerSandbox(chat, info.cwd, !pick && !prompt);
}
