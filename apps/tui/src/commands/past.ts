// Commands that go back: in the files, in the conversation, or to another session.
import { count, describeUndo, oneLine } from '@tarn/core';
import type { Chat } from '../chat.ts';
import { line } from '../text/rows.ts';
import { BOLD, YELLOW } from '../text/style.ts';
import { diffItem, note } from '../transcript/items.ts';
import { pager } from '../views/page.ts';
import { switchSession } from './actions.ts';

/** Shows what would change, and asks. False if the user backs out. */
export async function undo(chat: Chat, which: { redo?: boolean; from?: number }): Promise<boolean> {
  const preview = await chat.send({ type: 'undo', ...which, preview: true });
  const [title = '', ...lines] = describeUndo(preview, which.redo, true);
  const { conflicts, restored } = preview;
  const items = [
    note(lines.join('\n') || 'No file would change.', conflicts.length ? YELLOW : ''),
    ...restored.filter(({ diff }) => diff).map(diffItem),
  ];
  chat.pages.push(pager((width) => [line([{ text: title, style: BOLD }], width)], items));
  const forced = conflicts.length
    ? [{ label: `Yes, and overwrite the other changes in ${count(conflicts.length, 'file')}`, value: 'force' }]
    : [];
  const choice = await chat.ask({
    title: 'Go ahead?',
    options: [{ label: 'Yes', value: 'yes' }, ...forced, { label: 'No', value: '' }],
  });
  chat.pages.length = 0;
  if (!choice) return false;
  const report = await chat.send({ type: 'undo', ...which, force: choice === 'force' });
  chat.show(note(describeUndo(report, which.redo).join('\n') + (which.redo ? '' : '\n  /redo takes this back.')));
  return true;
}

export async function rewind(chat: Chat): Promise<void> {
  const entries = await chat.send({ type: 'entries' });
  const prompts = entries.flatMap((entry) =>
    entry.type === 'user' && entry.origin === 'prompt' && entry.agent === 'main' ? entry : [],
  );
  if (!prompts.length) throw new Error('There is nothing to go back to yet.');
  const prompt = await chat.ask({
    title: 'Go back to before which prompt?',
    search: true,
    options: prompts.toReversed().map((value) => ({ label: value.text, value })),
  });
  if (!prompt) return;
  const hasCode = chat.conversation.steps.timeline.toReverse({ from: prompt.id }).length > 0;
  const ways = [
    { label: 'Code and conversation', value: 'both' },
    { label: 'Only the conversation', value: 'conversation' },
    { label: 'Only the code', value: 'code' },
  ];
  const way = hasCode ? await chat.ask({ title: 'What should go back?', options: ways }) : 'conversation';
  if (!way || (way !== 'conversation' && !(await undo(chat, { from: prompt.id }))) || way === 'code') return;
  await chat.send({ type: 'rewind', to: prompt.id });
  await chat.redraw(true);
  chat.composer.restore(prompt.text);
}

export async function resume(chat: Chat, typed = ''): Promise<void> {
  const others = (await chat.send({ type: 'sessions' })).filter(
    ({ sessionId }) => sessionId !== chat.info?.sessionId && !sessionId.endsWith('-aside'),
  );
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
  chat.display.toast('Renamed');
}

export async function fork(chat: Chat): Promise<void> {
  if (!chat.conversation.steps.all.length) throw new Error('There is nothing to copy yet.');
  await switchSession(chat, { resume: chat.info?.sessionId, fork: true });
}
