import { Command } from 'commander';
import { version } from '../../../package.json' with { type: 'json' };
import type { Flags } from './flags.ts';
import { addSettings } from './options.ts';

const HELP_WORDS = ['help', '--help', '-h'];

/** It gets the command's words, and the flags from either side of the command's name. It may give an exit code. */
type Action<OwnFlags> = (words: string[], flags: Flags & OwnFlags) => unknown;

/** Commander's program, set up to throw where it would exit, and to keep the exit code that a command gives. */
export class ProgramBuilder {
  readonly program = new Command('tarn')
    .description('A light, fast coding agent for the terminal.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  readonly #args: string[];
  #exitCode = 0;

  constructor(args: string[]) {
    this.#args = args;
  }

  add(usage: string, description: string, parent = this.program): Command {
    return parent.command(usage).description(description);
  }

  /** Describing the settings' flags for every command would slow each start, so only one that may be meant gets them. */
  withSettings(command: Command): Command {
    const names = [command.name(), ...command.aliases(), command.parent?.name()];
    const mayBeMeant = this.#args.some((word) => names.includes(word) || HELP_WORDS.includes(word));
    return mayBeMeant ? addSettings(command) : command;
  }

  handle<OwnFlags>(command: Command, action: Action<OwnFlags>): void {
    command.action(async () => {
      const isGivenAfterName = (flag: string) => command.getOptionValueSource(flag) === 'cli';
      const outerFlags = Object.entries(this.program.opts()).filter(([flag]) => !isGivenAfterName(flag));
      const flags = { ...command.opts<Flags & OwnFlags>(), ...Object.fromEntries(outerFlags) };
      const outcome = await action(command.args, flags);
      if (typeof outcome === 'number') this.#exitCode = outcome;
    });
  }

  /** Runs the command that the arguments name, and gives its exit code. */
  async run(): Promise<number> {
    await this.program.parseAsync(this.#args, { from: 'user' });
    return this.#exitCode;
  }
}
