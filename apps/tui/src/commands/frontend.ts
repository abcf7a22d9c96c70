// How the chat presents the commands that every frontend has.
import type { Agent, Result } from '@tarn/core';
import type { AttemptsRequest, Frontend } from '@tarn/core/commands';
import type { Chat } from '../chat.ts';
import { openReview } from '../review/open.ts';

async function runAttempts(chat: Chat, request: AttemptsRequest): Promise<Result> {
  const { runAttemptsInSession } = await import('@tarn/core/attempts/in-session');
  const openedWith = { ...chat.options, provider: chat.firstProvider };
  return runAttemptsInSession(chat.agent as Agent, openedWith, { ...request, signal: chat.interruption });
}

export function frontendOf(chat: Chat): Frontend {
  return {
    drawsUsersCalls: true,
    send: (command) => chat.send(command),
    runAttempts: (request) => runAttempts(chat, request),
    choose: (choice) => chat.ask(choice),
    askText: (question) => chat.ask(question),
    confirm: async (preview) => (await import('../review/preview.tsx')).confirm(chat, preview),
    say: (text) => chat.say(text),
    showChanges: () => openReview(chat, 'session'),
    showBusy: (label) => chat.showBusy(label),
    offerDraft: (text) => chat.composer.restore(text),
  };
}
