// Commands that change something.
import { type AgentOptions, count, MODES, printable } from '@tarn/core';
import type { Chat } from '../chat.ts';
import { codeBlocks } from '../text/markdown.ts';
import { note } from '../transcript/items.ts';

/** Opens another session, and says what is left behind. */
export async function switchSession(chat: Chat, more: AgentOptions): Promise<void> {
  const { sessionId, mode } = await chat.send({ type: 'info' });
  const running = (await chat.send({ type: 'jobs' })).filter(({ status }) => status.startsWith('running')).length;
  const options = [
    { label: 'No, stay here', value: false },
    { label: 'Yes', value: true },
  ];
  if (running && !(await chat.ask({ title: `This stops ${count(running, 'running job')}. Go on?`, options }))) return;
  const had = chat.conversation.steps.all.length;
  await chat.open({ mode, ...more });
  if (had) chat.show(note(`To go back: /resume ${sessionId}`));
}

export async function clear(chat: Chat): Promise<void> {
  const { provider, model } = await chat.send({ type: 'info' });
  await switchSession(chat, {});
  if (chat.info?.provider !== provider || chat.info.model !== model)
    await chat.send({ type: 'set_model', provider, model });
}

const MODE_HINTS = {
  'read-only': 'looks and plans; changes nothing',
  ask: 'asks before edits and commands',
  auto: 'works freely in the workspace and the sandbox',
  full: 'does anything, with no sandbox',
};

export async function mode(chat: Chat, typed: string): Promise<void> {
  const options = MODES.map((value) => ({ label: value, hint: MODE_HINTS[value], value }));
  const chosen = MODES.find((name) => name === typed.toLowerCase()) ?? (await chat.ask({ title: 'Mode', options }));
  if (chosen) await chat.setMode(chosen);
}

export async function compact(chat: Chat, focus: string): Promise<void> {
  chat.label('Compacting');
  if (!(await chat.send({ type: 'compact', focus }))) chat.show(note('There is nothing to compact yet.'));
}

export async function model(chat: Chat, typed: string): Promise<void> {
  const models = await chat.send({ type: 'models' });
  const { describeProviders } = await import('@tarn/core/inspect');
  const providers = [...models.map(({ provider }) => provider), ...describeProviders().map(({ name }) => name)];
  const parse = (text: string): { provider?: string; model?: string } => {
    const [first = '', second] = text.split(/\s+/);
    if (second || providers.includes(first)) return { provider: first, model: second };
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
  const info = await chat.send({ type: 'set_model', ...choice });
  await chat.updateInfo();
  chat.show(note(`Now using ${info.model} on ${info.provider}.`));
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
  const all = await chat.send({ type: 'jobs' });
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
  await chat.send({ type: 'jobs', stop: job.id });
  chat.show(note(`Stopped job ${job.id}.`));
}
