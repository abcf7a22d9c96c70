// Each of these puts right what kept the first session from opening. It gives false if the user would rather leave.
import { type AgentOptions, createAgent, spelledOut } from '@tarn/core';
import type { Chat } from './chat.ts';
import { YELLOW } from './text/style.ts';
import { facts, note } from './transcript/items.tsx';

export type Demo = () => Promise<{ options: AgentOptions; prompt: string; label: string }>;

export async function askTrust(chat: Chat): Promise<boolean> {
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
  const detail = 'Tarn found it by itself. Trust it only if you know who wrote it.';
  const choice = await chat.ask({ title: 'Do you trust this configuration?', detail, options, guarded: true });
  if (choice === 'trust') for (const file of files) file.trust();
  if (choice === 'skip') chat.options.skipUntrusted = true;
  return Boolean(choice);
}

export async function askKey(chat: Chat, demo: Demo): Promise<boolean> {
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
