// Commands that change something.
import { count, printable } from '@tarn/core';
import type { Chat } from '../chat.ts';
import { codeBlocks } from '../text/markdown.ts';
import { note } from '../transcript/items.ts';

export async function clear(chat: Chat): Promise<void> {
  const { provider, model } = (await chat.connected).info;
  await chat.open();
  const agent = await chat.connected;
  if (agent.info.provider !== provider || agent.info.model !== model)
    agent.info = await agent.send({ type: 'set_model', provider, model });
}

export async function model(chat: Chat, typed: string): Promise<void> {
  const agent = await chat.connected;
  const models = await agent.send({ type: 'models' });
  const parse = (text: string): { provider?: string; model?: string } => {
    const [first = '', second] = text.split(/\s+/);
    if (second || models.some(({ provider }) => provider === first)) return { provider: first, model: second };
    return { provider: models.find(({ model }) => model === first)?.provider, model: first };
  };
  const options = models.map(({ price, ...value }) => ({
    label: value.model,
    hint: value.provider + (price ? ` · $${price.input} in, $${price.output} out` : ''),
    value,
  }));
  const other = (text: string) => ({ label: `Use ${text}`, value: parse(text) });
  const detail = 'Prices are for a million tokens. For one that is not listed, type PROVIDER MODEL.';
  const choice = typed
    ? parse(typed)
    : await chat.ask<ReturnType<typeof parse>>({ title: 'Model', detail, options, search: true, other });
  if (!choice) return;
  agent.info = await agent.send({ type: 'set_model', ...choice });
  chat.show(note(`Now using ${agent.info.model} on ${agent.info.provider}.`));
}

export async function copy(chat: Chat): Promise<void> {
  const answer = chat.conversation.transcript.lastAnswer;
  if (!answer) throw new Error('There is no answer to copy yet.');
  const blocks = codeBlocks(answer).map((value) => ({ label: value, value }));
  const options = [{ label: 'The whole answer, as Markdown', value: answer }, ...blocks];
  const text = blocks.length ? await chat.ask({ title: 'Copy', options }) : answer;
  if (!text) return;
  chat.terminal.copy(printable(text));
  chat.display.toast(`Copied ${count([...text].length, 'character')}`);
}

export async function jobs(chat: Chat): Promise<void> {
  const agent = await chat.connected;
  const all = await agent.send({ type: 'jobs' });
  if (!all.length) return chat.show(note('There are no jobs.'));
  const job = await chat.ask({
    title: 'Jobs',
    options: all.map((value) => ({ label: `${value.id} ${value.command}`, hint: value.status, value })),
  });
  if (!job) return;
  chat.show(note(`Job ${job.id}, ${job.status}:\n${job.tail || '(no new output)'}`));
  const options = [
    { label: 'Leave it running', value: false },
    { label: 'Stop it', value: true },
  ];
  if (!job.status.startsWith('running') || !(await chat.ask({ title: `Job ${job.id}`, options }))) return;
  await agent.send({ type: 'jobs', stop: job.id });
  chat.show(note(`Stopped job ${job.id}.`));
}
