// How the chat presents the commands that every frontend has.
import type { Agent, Result } from '@tarn/core';
import type { AttemptsRequest, Frontend, Preview } from '@tarn/core/commands';
import type { Chat } from '../chat.ts';
import { line } from '../text/rows.ts';
import { BOLD, YELLOW } from '../text/style.ts';
import { diffItem, note } from '../transcript/items.ts';
import type { Item } from '../transcript/viewport.ts';
import { pager } from '../views/page.ts';

function showPage(chat: Chat, title: string, items: Item[]): void {
  chat.pages.push(pager((width) => [line([{ text: title, style: BOLD }], width)], items));
  chat.changed();
}

async function confirm<Value>(chat: Chat, preview: Preview<Value>): Promise<Value | undefined> {
  showPage(chat, preview.title, [note(preview.text, preview.warns ? YELLOW : ''), ...preview.changes.map(diffItem)]);
  const options = [...preview.options, { label: 'No', value: undefined }];
  const answer = await chat.ask<Value | undefined>({ title: 'Go ahead?', options });
  chat.pages.length = 0;
  return answer;
}

async function runAttempts(chat: Chat, request: AttemptsRequest): Promise<Result> {
  const { runAttemptsInSession } = await import('@tarn/core/attempts/in-session');
  const openedWith = { ...chat.options, provider: chat.firstProvider };
  return runAttemptsInSession(chat.agent as Agent, openedWith, { ...request, signal: chat.interruption });
}

export function frontendOf(chat: Chat): Frontend {
  return {
    send: (command) => chat.send(command),
    runAttempts: (request) => runAttempts(chat, request),
    choose: (choice) => chat.ask(choice),
    askText: (question) => chat.ask(question),
    confirm: (preview) => confirm(chat, preview),
    say: (text) => chat.show(note(text)),
    showChanges: (title, changes) => showPage(chat, title, changes.map(diffItem)),
    showBusy: (label) => chat.showBusy(label),
    offerDraft: (text) => chat.composer.restore(text),
  };
}
