import { USER_COMMANDS, type UserCommand } from '@tarn/core/commands';
import type { ChatCommand } from '../chat.ts';
import { openReview } from '../review/open.ts';
import { search } from '../search.ts';

const INIT =
  'Look through this project and write an AGENTS.md at its root, or improve the one that is there. It is for a coding agent that is new here: the commands that build, test and lint, the layout, and the conventions that the code does not make obvious. Check each command, and keep it under 60 lines.';

const reports = () => import('./reports.ts');
const sessions = () => import('./sessions.ts');

function inChat(command: UserCommand): ChatCommand {
  return {
    ...command,
    async run(chat, argument) {
      const { frontendOf } = await import('./frontend.ts');
      return command.run(frontendOf(chat), argument);
    },
  };
}

/** The commands of every frontend, among those that only the chat has. */
export const COMMANDS: ChatCommand[] = [
  { name: 'help', summary: 'commands and keys', bare: ['help'], run: async (chat) => (await reports()).help(chat) },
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
    waitsForIdle: true,
    run: async (chat) => (await sessions()).clear(chat),
  },
  { name: 'cost', summary: 'tokens and dollars so far', run: async (chat) => (await reports()).cost(chat) },
  { name: 'context', summary: 'what fills the context window', run: async (chat) => (await reports()).context(chat) },
  {
    name: 'copy',
    summary: 'copy the last answer, or its code',
    run: async (chat) => (await import('./copy.ts')).copy(chat),
  },
  { name: 'search', summary: 'find text in the transcript', argument: 'TEXT', run: search },
  // The review screen fetches lines only as they come into sight, so it takes the place of the shared command.
  {
    name: 'diff',
    summary: 'review the changes: revert, comment, edit',
    argument: 'turn, session or uncommitted',
    run: openReview,
  },
  ...USER_COMMANDS.filter(({ name }) => name !== 'diff').map(inChat),
  {
    name: 'resume',
    summary: 'open an earlier session',
    argument: 'ID',
    waitsForIdle: true,
    run: async (chat, text) => (await sessions()).resume(chat, text),
  },
  {
    name: 'rename',
    summary: 'name this session',
    argument: 'TITLE',
    run: async (chat, text) => (await sessions()).rename(chat, text),
  },
  {
    name: 'fork',
    summary: 'go on in a copy of this session',
    waitsForIdle: true,
    run: async (chat) => (await sessions()).fork(chat),
  },
  { name: 'init', summary: 'draft an AGENTS.md for this project', run: (chat) => chat.submit(INIT) },
  { name: 'mcp', summary: 'the state of the MCP servers', run: async (chat) => (await reports()).mcp(chat) },
  { name: 'exit', summary: 'leave', bare: ['exit', 'quit'], run: (chat) => chat.quit() },
];
