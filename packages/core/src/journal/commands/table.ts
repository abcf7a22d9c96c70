// The commands that every frontend offers. What each does loads when it is first run.

import { UsageError } from '../../protocol/failure.ts';
import type { Frontend } from './frontend.ts';

/** A frontend can add commands of its own, which take its own kind of context. */
export interface UserCommand<Context = Frontend> {
  name: string;
  summary: string;
  /** What may follow the name. Without this, nothing may. */
  argument?: string;
  /** It must not run during a turn, and no turn may start until it ends. */
  waitsForIdle?: boolean;
  /** Many projects have a skill of this name, which is then what the name calls. */
  yieldsToSkill?: boolean;
  run(context: Context, argument: string): unknown;
}

export const USER_COMMANDS: UserCommand[] = [
  {
    name: 'undo',
    summary: "take back the last turn's changes, or only these paths",
    argument: '[PATH...]',
    waitsForIdle: true,
    run: async (frontend, typed) => (await import('./going-back.ts')).undo(frontend, typed),
  },
  {
    name: 'redo',
    summary: 'take back the last undo',
    argument: '[PATH...]',
    waitsForIdle: true,
    run: async (frontend, typed) => (await import('./going-back.ts')).redo(frontend, typed),
  },
  {
    name: 'rewind',
    summary: 'go back to before an earlier prompt',
    waitsForIdle: true,
    run: async (frontend) => (await import('./going-back.ts')).rewind(frontend),
  },
  {
    name: 'model',
    summary: 'switch model or provider',
    argument: '[PROVIDER] MODEL',
    run: async (frontend, typed) => (await import('./settings.ts')).model(frontend, typed),
  },
  {
    name: 'mode',
    summary: 'what runs without a question',
    argument: 'MODE',
    run: async (frontend, typed) => (await import('./settings.ts')).mode(frontend, typed),
  },
  {
    name: 'effort',
    summary: 'how hard the model reasons',
    argument: 'LEVEL',
    run: async (frontend, typed) => (await import('./settings.ts')).effort(frontend, typed),
  },
  {
    name: 'compact',
    summary: 'replace the conversation by a summary',
    argument: 'FOCUS',
    waitsForIdle: true,
    async run(frontend, focus) {
      frontend.showBusy('Compacting');
      const compacted = await frontend.send({ type: 'compact', focus });
      if (!compacted) frontend.say('There is nothing to compact yet.');
    },
  },
  {
    name: 'diff',
    summary: 'what this session has changed',
    async run(frontend) {
      const changes = await frontend.send({ type: 'diff' });
      if (changes.length) frontend.showChanges('Changes', changes);
      else frontend.say('The agent has changed nothing yet.');
    },
  },
  {
    name: 'review',
    summary: 'have a subagent look for faults in the changes',
    argument: 'FOCUS',
    waitsForIdle: true,
    yieldsToSkill: true,
    async run(frontend, focus) {
      frontend.showBusy('Reviewing');
      const ownChanges = await frontend.send({ type: 'diff', lines: false });
      const report = await frontend.send({ type: 'review', uncommitted: !ownChanges.length, focus });
      if (!frontend.drawsUsersCalls) frontend.say(report ?? 'The review did not finish.');
    },
  },
  {
    name: 'jobs',
    summary: 'see and stop background commands',
    run: async (frontend) => (await import('./jobs.ts')).jobs(frontend),
  },
  {
    name: 'attempts',
    summary: 'try a task several times, and apply the best',
    argument: 'N TASK',
    waitsForIdle: true,
    run: async (frontend, typed) => (await import('./attempts.ts')).attempts(frontend, typed),
  },
];

/** A command as it was typed, ready to run. */
export interface Invocation<Context> {
  name: string;
  waitsForIdle: boolean;
  run(context: Context): Promise<void>;
}

/**
 * The command that `text` asks for. Undefined if the text is for the model: a message, which may start with a path,
 * or the name of a skill. A lone `/name` that is neither is surely a slip, so running it fails.
 */
export function findCommand<Context>(
  text: string,
  commands: UserCommand<Context>[],
  skills: { name: string }[],
): Invocation<Context> | undefined {
  const [, typedName, argument = ''] = /^\/([\w-]+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  if (!typedName) return undefined;
  const name = typedName.toLowerCase();
  const command = commands.find((each) => each.name === name);
  const isSkill = skills.some((skill) => skill.name === name);
  if (isSkill && command?.yieldsToSkill) return undefined;
  if (!command && (argument || isSkill)) return undefined;
  return {
    name,
    waitsForIdle: command?.waitsForIdle ?? false,
    async run(context) {
      if (!command) throw new UsageError(`There is no command /${typedName}. Type / to see them all.`);
      if (argument && !command.argument) throw new UsageError(`/${name} takes nothing after it, so nothing was done.`);
      await command.run(context, argument);
    },
  };
}
