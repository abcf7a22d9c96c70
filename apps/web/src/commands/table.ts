// The commands of every frontend, and the few that the page adds.
import { type Frontend, type Invocation, USER_COMMANDS, type UserCommand } from '@tarn/core/commands';
import { go, hrefOf } from '../route.ts';

const KEYS = [
  'Enter sends, Shift+Enter adds a line, and Esc stops the turn.',
  '@ attaches a file, and ! runs a shell command. Paste or drop an image to attach it.',
];

export const nameWithArgument = ({ name, argument }: UserCommand): string => `/${name} ${argument ?? ''}`.trim();

function help(frontend: Frontend): void {
  const rows = COMMANDS.map((command) => `${nameWithArgument(command).padEnd(24)} ${command.summary}`);
  frontend.say([...rows, '', ...KEYS].join('\n'));
}

async function rename(frontend: Frontend, typed: string): Promise<void> {
  const title = typed || (await frontend.askText({ title: 'A name for this session' }));
  if (title) await frontend.send({ type: 'rename', title });
}

export const COMMANDS: UserCommand[] = [
  ...USER_COMMANDS,
  { name: 'rename', summary: 'name this session', argument: 'TITLE', run: rename },
  { name: 'clear', summary: 'start a new conversation', run: () => go(hrefOf()) },
  { name: 'help', summary: 'commands and keys', run: help },
];

/** A line that starts with ! is a shell command of the user's own. */
export function shellLine(text: string): Invocation<Frontend> | undefined {
  const [, command] = /^!(?!\[)\s*(\S.*)$/s.exec(text) ?? [];
  if (!command) return undefined;
  return {
    name: 'shell',
    waitsForIdle: true,
    async run(frontend) {
      frontend.showBusy('Running');
      await frontend.send({ type: 'run_command', command });
    },
  };
}
