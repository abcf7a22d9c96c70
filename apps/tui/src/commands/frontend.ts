// How the chat presents the commands that every frontend has.
import type { Frontend } from '@tarn/core/commands';
import type { Chat } from '../chat.ts';
import { openReview } from '../review/open.ts';

export function frontendOf(chat: Chat): Frontend {
  return {
    drawsUsersCalls: true,
    send: (command) => chat.send(command),
    choose: (choice) => chat.ask(choice),
    askText: (question) => chat.ask(question),
    confirm: async (preview) => (await import('../review/preview.tsx')).confirm(chat, preview),
    say: (text) => chat.say(text),
    showChanges: () => openReview(chat, 'session'),
    showBusy: (label) => chat.showBusy(label),
    offerDraft: (text) => chat.composer.restore(text),
  };
}
