// Commands that name this session, or go to another.
import { type AgentOptions, count, oneLine } from '@tarn/core';
import { restoreSettings } from '@tarn/core/commands';
import type { Chat } from '../chat.ts';
import { note } from '../transcript/items.tsx';

async function agreesToStopJobs(chat: Chat): Promise<boolean> {
  const running = chat.view.activity.jobs.filter(({ state }) => state === 'running');
  if (!running.length) return true;
  const options = [
    { label: 'No, stay here', value: false },
    { label: 'Yes', value: true },
  ];
  return Boolean(await chat.ask({ title: `This stops ${count(running.length, 'running job')}. Go on?`, options }));
}

/** Opens another session, and says what is left behind. */
async function switchSession(chat: Chat, more: AgentOptions): Promise<void> {
  const { sessionId, mode } = await chat.send({ type: 'info' });
  if (!(await agreesToStopJobs(chat))) return;
  const hadSteps = chat.view.past.steps.all.length > 0;
  await chat.open({ mode, ...more });
  if (hadSteps) chat.show(note(`To go back: /resume ${sessionId}`));
}

export async function clear(chat: Chat): Promise<void> {
  const before = await chat.send({ type: 'info' });
  await switchSession(chat, {});
  if (chat.agent) await restoreSettings(chat.agent, before);
}

export async function resume(chat: Chat, typed: string): Promise<void> {
  const sessions = await chat.send({ type: 'sessions' });
  const others = sessions.filter(({ sessionId, aside }) => sessionId !== chat.info?.sessionId && !aside);
  if (!typed && !others.length) throw new Error('This folder has no other session.');
  const options = others.map(({ sessionId, title, time }) => ({
    label: oneLine(title, 200) || sessionId,
    hint: new Date(time).toLocaleString('sv').slice(0, 16),
    value: sessionId,
  }));
  const id = typed || (await chat.ask({ title: 'Resume', options, search: true }));
  if (id) await switchSession(chat, { resume: id, mode: chat.options.mode });
}

export async function rename(chat: Chat, typed: string): Promise<void> {
  const title = typed || (await chat.ask({ title: 'A name for this session' }));
  if (!title) return;
  await chat.send({ type: 'rename', title });
  chat.toast('Renamed');
}

export async function fork(chat: Chat): Promise<void> {
  if (!chat.view.past.steps.all.length) throw new Error('There is nothing to copy yet.');
  await switchSession(chat, { resume: chat.info?.sessionId, fork: true });
}
