import { type Agent, type AgentOptions, createAgent, spelledOut, UsageError } from '@tarn/core';
import type { Chat } from './chat.ts';
import { YELLOW } from './text/style.ts';
import { facts, note } from './transcript/items.ts';

/** How the chat was asked to begin. */
export interface Beginning {
  options: AgentOptions;
  /** The first message, if any. */
  prompt: string;
  /** Start with the list of sessions. */
  pick: boolean;
  demo(): Promise<{ options: AgentOptions; prompt: string; label: string }>;
}

/** Each of these puts right what kept the session from opening. False if the user would rather leave. */
async function askTrust(chat: Chat): Promise<boolean> {
  const files = (await (await import('@tarn/core/inspect')).untrustedFiles(chat.options)).filter(
    ({ demands }) => demands.length,
  );
  for (const { file, demands } of files)
    chat.show(
      facts(
        spelledOut(file),
        demands.map((demand) => ['It', spelledOut(demand)]),
      ),
    );
  const options = [
    { label: 'No, go on without it', value: 'skip' },
    { label: 'Yes, until it changes', value: 'trust' },
    { label: 'Leave', value: '' },
  ];
  const detail = 'It came with this folder. Trust it only if you know who wrote it.';
  const choice = await chat.ask({ title: 'Do you trust this configuration?', detail, options, guarded: true });
  if (choice === 'trust') for (const file of files) file.trust();
  if (choice === 'skip') chat.options.skipUntrusted = true;
  return Boolean(choice);
}

async function askKey(chat: Chat, demo: Beginning['demo']): Promise<boolean> {
  const { setUp } = await import('./setup.ts');
  let chosen = await setUp(chat);
  for (; chosen === 'demo'; chosen = await setUp(chat)) {
    const { options, prompt, label } = await demo();
    await chat.open({}, createAgent({ ...options, approvals: true }));
    chat.show(note(label, YELLOW));
    await chat.send({ type: 'prompt', text: prompt });
    await chat.ask({ title: 'That was the demo.', options: [{ label: 'Set up a provider', value: true }] });
  }
  if (chosen) chat.options = chosen;
  return Boolean(chosen);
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
      const isPutRight = error.fault === 'no_key' ? await askKey(chat, demo) : await askTrust(chat);
      if (isPutRight) return open();
      chat.quit();
      return false;
    }
  };
  const opened = chat.work('', () => open(first));
  // These wait their turn, as does whatever the user types meanwhile.
  for (const text of [pick && '/resume', prompt]) if (text) void chat.submit(text);
  await opened;
}
