import { type Agent, createAgent, UsageError } from '@tarn/core';
import type { Chat } from './chat.ts';
import type { ChatOptions } from './main.ts';
import { YELLOW } from './text/style.ts';
import { note } from './transcript/items.ts';

/** Opens the first session, by way of the set-up screen if there is no key. */
export async function openFirst(
  chat: Chat,
  opening: Promise<Agent>,
  { options, prompt, demo }: ChatOptions,
): Promise<void> {
  try {
    await chat.open({ resume: options.resume }, opening);
  } catch (error) {
    if (!(error instanceof UsageError && error.fault === 'no_key')) throw error;
    const { setUp } = await import('./setup.ts');
    let chosen = await setUp(chat);
    for (; chosen === 'demo'; chosen = await setUp(chat)) {
      const scripted = await demo();
      await chat.open({}, createAgent({ ...scripted.options, approvals: true }));
      chat.show(note(scripted.label, YELLOW));
      await chat.submit(scripted.prompt);
      const choices = [{ label: 'Set up a provider', value: true }];
      await chat.ask({ title: 'That was the demo.', options: choices });
    }
    if (!chosen) return chat.quit();
    chat.options = chosen;
    await chat.open({ resume: options.resume });
  }
  if (prompt) await chat.submit(prompt);
}
