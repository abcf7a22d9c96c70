import type { Chat } from '../chat.ts';

export interface SlashCommand {
  name: string;
  summary: string;
  /** Trae's commands work without the slash. */
  bare?: string[];
  /** Must not run during a turn. */
  idle?: boolean;
  run(chat: Chat, argument: string): unknown;
}

const reports = () => import('./reports.ts');
const actions = () => import('./actions.ts');

export const COMMANDS: SlashCommand[] = [
  {
    name: 'help',
    summary: 'commands and keys',
    bare: ['help'],
    run: async (chat) => (await reports()).help(chat, COMMANDS),
  },
  {
    name: 'status',
    summary: 'the session and its settings',
    bare: ['status'],
    run: async (chat) => (await reports()).status(chat),
  },
  {
    name: 'clear',
    summary: 'start a new conversation',
    bare: ['clear'],
    idle: true,
    run: async (chat) => (await actions()).clear(chat),
  },
  {
    name: 'model',
    summary: 'switch model or provider',
    run: async (chat, text) => (await actions()).model(chat, text),
  },
  { name: 'cost', summary: 'tokens and dollars so far', run: async (chat) => (await reports()).cost(chat) },
  { name: 'context', summary: 'what fills the context window', run: async (chat) => (await reports()).context(chat) },
  { name: 'diff', summary: 'what this session has changed', run: async (chat) => (await reports()).diff(chat) },
  { name: 'copy', summary: 'copy the last answer, or its code', run: async (chat) => (await actions()).copy(chat) },
  { name: 'search', summary: 'find text in the transcript', run: (chat, text) => chat.input.search(text) },
  { name: 'jobs', summary: 'see and stop background commands', run: async (chat) => (await actions()).jobs(chat) },
  { name: 'exit', summary: 'leave', bare: ['exit', 'quit'], run: (chat) => chat.quit() },
];

/** Undefined if the text is a message, which may start with a path. */
export function findCommand(text: string): ((chat: Chat) => Promise<void>) | undefined {
  const [, name, argument = ''] = /^\/([\w-]+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  const word = (name ?? text.trim()).toLowerCase();
  const command = COMMANDS.find((row) => row.bare?.includes(word) || (name && row.name === word));
  if (!command && (!name || argument)) return undefined;
  return async (chat) => {
    if (!command) throw new Error(`There is no command /${name}. /help lists them.`);
    if (command.idle && chat.busy)
      throw new Error(`/${command.name} has to wait for the turn to end. Esc interrupts it.`);
    await command.run(chat, argument);
  };
}
