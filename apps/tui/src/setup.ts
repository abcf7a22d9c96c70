import { type AgentOptions, messageOf } from '@tarn/core';
import { checkProvider, describeProviders, type ProviderChoice, saveProvider } from '@tarn/core/inspect';
import type { Chat } from './chat.ts';
import { BOLD, RED } from './text/style.ts';
import { note } from './transcript/items.tsx';

type Row = ReturnType<typeof describeProviders>[number];

/** Undefined if the user backs out. */
async function askDetails(chat: Chat, { name, baseUrl: standard, keyless }: Row): Promise<ProviderChoice | undefined> {
  const asksAddress = keyless || !standard;
  const typed = asksAddress ? await chat.ask({ title: `The address of your ${name} server`, initial: standard }) : '';
  if (typed === undefined) return undefined;
  const baseUrl = typed.replace(/^(?=(localhost|[\d.]+)(:|\/|$))/, 'http://');
  const detail = `${keyless ? 'Leave it empty if the server needs none. ' : ''}It is saved in a file that only you can read.`;
  const apiKey = await chat.ask({ title: `Your ${name} key`, detail, secret: true });
  return apiKey === undefined
    ? undefined
    : { provider: name, baseUrl: baseUrl || undefined, apiKey: apiKey || undefined };
}

async function connect(chat: Chat, row: Row, choice: ProviderChoice): Promise<ProviderChoice | undefined> {
  chat.show(note(`Checking ${row.name}…`));
  const models = await checkProvider(chat.options, choice);
  if (row.model && (!row.keyless || models.includes(row.model))) return choice;
  if (!models.length) throw new Error('The server has no model loaded. Load one and try again.');
  const model = await chat.ask({
    title: 'Model',
    options: models.map((value) => ({ label: value, value })),
    search: true,
  });
  return model ? { ...choice, model } : undefined;
}

/** The first run. Resolves to the options to start with, to 'demo', or to undefined if the user leaves. */
export async function setUp(chat: Chat): Promise<AgentOptions | 'demo' | undefined> {
  chat.show(note('Welcome to Tarn', BOLD));
  chat.show(
    note('It needs a model: a key for a hosted provider, or a server on this machine. The demo needs neither.', ''),
  );
  const options = [
    { label: 'demo', hint: 'watch a scripted model fix a bug; no key', value: 'demo' as const },
    ...describeProviders().map((value) => ({
      label: value.name,
      hint: value.keyless ? 'your own server' : value.model,
      value,
    })),
  ];
  for (;;) {
    const row = await chat.ask<Row | 'demo'>({ title: 'Choose a provider', options, search: true });
    if (!row || row === 'demo') return row;
    try {
      const details = await askDetails(chat, row);
      const choice = details && (await connect(chat, row, details));
      if (!choice) continue;
      chat.toast(`Saved in ${await saveProvider(chat.options, choice)}`);
      return { ...chat.options, ...choice, model: choice.model ?? chat.options.model };
    } catch (error) {
      chat.show(note(messageOf(error), RED));
    }
  }
}
