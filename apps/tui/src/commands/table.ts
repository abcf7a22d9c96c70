import type { Chat } from '../chat.ts';

export interface SlashCommand {
  name: string;
  summary: string;
  /** Trae's commands work without the slash. */
  bare?: string[];
  /** What may follow its name. */
  takes?: string;
  /** Waits for the turn to end, and holds back messages while it runs. */
  idle?: boolean;
  run(chat: Chat, argument: string): unknown;
}

const INIT =
  'Look through this project and write an AGENTS.md at its root, or improve the one that is there. It is for a coding agent that is new here: the commands that build, test and lint, the layout, and the conventions that the code does not make obvious. Check each command, and keep it under 60 lines.';

const reports = () => import('./reports.ts');
const past = () => import('./past.ts');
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
    takes: '[PROVIDER] MODEL',
    summary: 'switch model or provider',
    run: async (chat, text) => (await actions()).model(chat, text),
  },
  { name: 'cost', summary: 'tokens and dollars so far', run: async (chat) => (await reports()).cost(chat) },
  { name: 'context', summary: 'what fills the context window', run: async (chat) => (await reports()).context(chat) },
  { name: 'diff', summary: 'what this session has changed', run: async (chat) => (await reports()).diff(chat) },
  { name: 'copy', summary: 'copy the last answer, or its code', run: async (chat) => (await actions()).copy(chat) },
  {
    name: 'search',
    takes: 'TEXT',
    summary: 'find text in the transcript',
    run: (chat, text) => chat.input.search(text),
  },
  { name: 'jobs', summary: 'see and stop background commands', run: async (chat) => (await actions()).jobs(chat) },
  {
    name: 'mode',
    takes: 'MODE',
    summary: 'what runs without a question',
    run: async (chat, text) => (await actions()).mode(chat, text),
  },
  {
    name: 'compact',
    takes: 'FOCUS',
    summary: 'replace the conversation by a summary',
    idle: true,
    run: async (chat, text) => (await actions()).compact(chat, text),
  },
  {
    name: 'undo',
    summary: "take back the last turn's file changes",
    idle: true,
    run: async (chat) => (await past()).undo(chat, {}),
  },
  {
    name: 'redo',
    summary: 'take back the last undo',
    idle: true,
    run: async (chat) => (await past()).undo(chat, { redo: true }),
  },
  {
    name: 'rewind',
    summary: 'go back to before an earlier prompt',
    idle: true,
    run: async (chat) => (await past()).rewind(chat),
  },
  {
    name: 'resume',
    takes: 'ID',
    summary: 'open an earlier session',
    idle: true,
    run: async (chat, text) => (await past()).resume(chat, text),
  },
  {
    name: 'rename',
    takes: 'TITLE',
    summary: 'name this session',
    run: async (chat, text) => (await past()).rename(chat, text),
  },
  {
    name: 'fork',
    summary: 'go on in a copy of this session',
    idle: true,
    run: async (chat) => (await past()).fork(chat),
  },
  {
    name: 'attempts',
    takes: 'N TASK',
    summary: 'try a task several times, and apply the best',
    idle: true,
    run: async (chat, text) => (await import('./attempts.ts')).attempts(chat, text),
  },
  { name: 'init', summary: 'draft an AGENTS.md for this project', run: (chat) => chat.submit(INIT) },
  { name: 'mcp', summary: 'the state of the MCP servers', run: async (chat) => (await reports()).mcp(chat) },
  { name: 'exit', summary: 'leave', bare: ['exit', 'quit'], run: (chat) => chat.quit() },
];

/** Undefined if the text is a message, which may start with a path. */
export function findCommand(
  text: string,
  skills: { name: string }[] = [],
): { idle?: boolean; run(chat: Chat): Promise<void> } | undefined {
  const [, name, argument = ''] = /^\/([\w-]+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  const word = (name ?? text.trim()).toLowerCase();
  const command = COMMANDS.find((row) => row.bare?.includes(word) || (name && row.name === word));
  if (!command && (!name || argument || skills.some((skill) => skill.name === word))) return undefined;
  return {
    idle: command?.idle,
    async run(chat) {
      if (!command) throw new Error(`There is no command /${name}. /help lists them.`);
      if (argument && !command.takes)
        throw new Error(`/${command.name} takes nothing after it, so nothing was done. ↑ brings the text back.`);
      await command.run(chat, argument);
    },
  };
}
