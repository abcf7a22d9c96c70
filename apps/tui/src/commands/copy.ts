import { count, printable } from '@tarn/core';
import type { Chat } from '../chat.ts';
import { codeBlocks } from '../text/markdown.ts';

export async function copy(chat: Chat): Promise<void> {
  const answer = chat.view.past.lastAnswer;
  if (!answer) throw new Error('There is no answer to copy yet.');
  const blocks = codeBlocks(answer).map((value) => ({ label: value, value }));
  const options = [{ label: 'The whole answer, as Markdown', value: answer }, ...blocks];
  const text = blocks.length ? await chat.ask({ title: 'Copy', options }) : answer;
  if (!text) return;
  chat.terminal.copy(printable(text));
  chat.toast(`Copied ${count([...text].length, 'character')}`);
}
