// The slash commands for which an editor has no button of its own.
import type { AvailableCommand } from '@agentclientprotocol/sdk';
import { type Agent, describeUndo } from '@tarn/core';
import { fenced } from './content.ts';

const undo = (redo: boolean) => async (agent: Agent) =>
  fenced(describeUndo(await agent.send({ type: 'undo', redo }), redo).join('\n'));

const COMMANDS: (AvailableCommand & { run(agent: Agent, input?: string): Promise<string> })[] = [
  { name: 'undo', description: 'Put back the files that the last turn changed', run: undo(false) },
  { name: 'redo', description: 'Reverse the last undo', run: undo(true) },
  {
    name: 'compact',
    description: 'Summarise the conversation to make room',
    input: { hint: 'what to keep' },
    run: async (agent, focus) => ((await agent.send({ type: 'compact', focus })) ? 'Done.' : 'Nothing to compact.'),
  },
];

/** A skill's name goes to the core as an ordinary prompt. */
export const availableCommands = ({ info }: Agent): AvailableCommand[] => [
  ...COMMANDS.map(({ run: _, ...command }) => command),
  ...info.skills.map(({ name, description }) => ({ name, description, input: { hint: 'what to do' } })),
];

/** Gives what to tell the user, or undefined if the text is no command. */
export function runCommand(agent: Agent, text: string): Promise<string> | undefined {
  const [, name, input] = /^\/(\w+)(?:\s+(.+))?$/s.exec(text.trim()) ?? [];
  return COMMANDS.find((command) => command.name === name && (command.input || !input))?.run(agent, input);
}
