// Joins the parts of the chat. It is a chunk of its own, which loads while the worker starts.
import type { AgentOptions } from '@tarn/core';
import { Chat, type Host } from './chat.ts';
import { COMMANDS } from './commands/table.ts';
import { Display } from './display.tsx';
import { mountDock } from './dock/dock.tsx';
import { followApprovals } from './follow-approvals.ts';
import { Input } from './input.ts';

export { openFirst } from './first-session.ts';

export function mountChat(host: Host, options: AgentOptions): Chat {
  const chat = new Chat(host, options, COMMANDS);
  const display = new Display(chat);
  followApprovals(chat, display);
  mountDock({ chat, display, input: new Input(chat, display) });
  return chat;
}
