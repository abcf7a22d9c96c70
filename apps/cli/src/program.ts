import { MODES, PROFILES, RULE, RULE_HELP, UsageError } from '@tarn/core';
import { Command, InvalidArgumentError, Option } from 'commander';
import { version } from '../../../package.json' with { type: 'json' };
import { agentOptions, type Flags } from './flags.ts';
import { runHeadless } from './headless.ts';
import { OUTPUTS } from './reporter.ts';
import { withStdin } from './stdin.ts';
import { print } from './streams.ts';

const positive = (whole: boolean) => (text: string) => {
  const value = Number(text);
  if (value > 0 && (whole ? Number.isSafeInteger(value) : Number.isFinite(value))) return value;
  throw new InvalidArgumentError(`It must be a positive ${whole ? 'whole ' : ''}number.`);
};

function addRule(rule: string, rules: string[] = []): string[] {
  if (RULE.test(rule)) return [...rules, rule];
  throw new InvalidArgumentError(`Here ${RULE_HELP}.`);
}

/** `short` gives the flags Trae's letters, under which -p is the provider. */
function addSettings(command: Command, short: boolean): Command {
  const flag = (letter: string, name: string) => (short ? `-${letter}, ${name}` : name);
  return command
    .option(flag('p', '--provider <name>'), 'anthropic, openai, openrouter, ollama, ... (default: the one with a key)')
    .option(flag('m', '--model <id>'), "the model (default: the provider's)")
    .option('--base-url <url>', "the provider's address")
    .option(flag('k', '--api-key <key>'), 'the key; other users can see it in ps, so prefer a variable')
    .option('--config-file <path>', 'read this in place of ./trae_config.json')
    .option(flag('w', '--working-dir <path>'), 'the folder to work in')
    .option('--max-steps <n>', 'model replies allowed in a turn (default: 200)', positive(true))
    .option('--max-cost <dollars>', 'stop once this much has been spent', positive(false))
    .addOption(new Option('--profile <name>', 'the set of tools').choices(PROFILES))
    .addOption(new Option('--mode <mode>', 'what runs without a question (default: auto)').choices(MODES))
    .addOption(
      new Option('--tool-format <format>', 'react drives a model that has no tool calling through text').choices([
        'native',
        'react',
      ]),
    )
    .option('--allow <rule>', "let this through without a question, such as 'run(npm test)'", addRule)
    .option('--deny <rule>', "never allow this, such as 'read(.env)'", addRule);
}

function addResumeFlags(command: Command): Command {
  return command
    .addOption(new Option('-c, --continue', "continue this folder's latest session").conflicts('resume'))
    .option('--resume [id]', 'continue the session with this id; without one, the chat offers a list')
    .option('--fork', 'continue a copy of that session');
}

function addRunFlags(command: Command): Command {
  return addResumeFlags(command)
    .addOption(new Option('--output <format>', 'what goes to stdout').choices(OUTPUTS).default('text'))
    .option('--stdin', 'wait for stdin to end, however slow it is');
}

/** A prompt such as "- fix this" is no flag. The space put before it here is trimmed off again. */
export const protectPrompts = (args: string[]): string[] =>
  args.map((arg) => (/^-[^=]*\s/.test(arg) ? ` ${arg}` : arg));

export function buildProgram(setExitCode: (code: number) => void): Command {
  const noMouse = () => new Option('--no-mouse', "leave the mouse to the terminal's own selection");
  const chat = async (words: string[], flags: Flags) => {
    if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
      throw new UsageError('The chat needs a terminal. To run one prompt without it, use tarn -p "PROMPT".');
    }
    const { startChat } = await import('@tarn/tui');
    const demo = async () => (await import('./demo.ts')).demoProject();
    setExitCode(
      await startChat({
        options: { ...agentOptions(flags), ...(flags.resume === true && { resume: undefined }) },
        pick: flags.resume === true,
        prompt: words.join(' ').trim(),
        mouse: flags.mouse,
        demo,
      }),
    );
  };
  const program = new Command('tarn')
    .description('A light, fast coding agent for the terminal.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .argument('[prompt...]', 'the first message of the chat')
    .addOption(noMouse())
    .option('-p, --print [prompt]', 'run one turn and print the answer; piped stdin is appended');
  addRunFlags(addSettings(program, false)).action(async (words: string[], flags: Flags & { print?: string | true }) => {
    if (flags.print === undefined) return chat(words, flags);
    const typed = [flags.print === true ? [] : flags.print, words].flat().join(' ');
    setExitCode(await runHeadless(withStdin(typed, flags.stdin), agentOptions(flags), flags.output));
  });
  // After -p every word is the prompt, even one that names a command.
  program.on('option:print', () => Object.assign(program, { commands: [] }));
  /** Flags count on either side of a command's name. */
  const flagsOf = (command: Command): Flags => ({
    ...command.opts<Flags>(),
    ...Object.fromEntries(
      Object.entries(program.opts()).filter(([key]) => command.getOptionValueSource(key) !== 'cli'),
    ),
  });

  const interactive = program
    .command('interactive')
    .description('open the chat, as plain `tarn` does')
    .argument('[prompt...]');
  addResumeFlags(addSettings(interactive, true))
    .addOption(noMouse())
    .action((words: string[]) => chat(words, flagsOf(interactive)));

  const run = program.command('run').description("carry out a task alone, with Trae's tools").argument('[task...]');
  addRunFlags(addSettings(run, true)).action(async (words: string[]) => {
    const flags = flagsOf(run);
    const task = words.length && !flags.stdin ? words.join(' ').trim() : withStdin(words.join(' '), true);
    setExitCode(
      await runHeadless(
        task,
        { ...agentOptions(flags), profile: flags.profile ?? 'trae', lakeview: true },
        flags.output,
      ),
    );
  });

  const showConfig = program.command('show-config').description('show every setting and where it comes from');
  addSettings(showConfig, true).action(async () =>
    (await import('./inspect.ts')).showConfig(agentOptions(flagsOf(showConfig))),
  );

  program
    .command('tools')
    .description('list the tools and the profiles that have them')
    .action(async () => (await import('./inspect.ts')).showTools());

  const doctor = program.command('doctor').description('check that everything a run needs is working');
  addSettings(doctor, true).action(async () =>
    setExitCode(await (await import('./inspect.ts')).doctor(agentOptions(flagsOf(doctor)))),
  );

  const past = () => import('./past.ts');
  program
    .command('trust')
    .description("let this folder's configuration and .env, as they are now, loosen permissions and move providers")
    .action(async () => (await import('./inspect.ts')).trust(agentOptions(program.opts())));

  const undo = program
    .command('undo')
    .description("take back the file changes of a session's last turn")
    .argument('[id]', "the session (default: this folder's latest)")
    .option('--redo', 'take back the last undo')
    .option('--dry-run', 'only show what would change')
    .option('--force', 'also overwrite what you have changed since')
    .option('-w, --working-dir <path>', 'the folder whose latest session is meant');
  undo.action(async (id: string | undefined) =>
    setExitCode(await (await past()).undo({ ...agentOptions(flagsOf(undo)), resume: id ?? true }, undo.opts())),
  );

  const sessions = program
    .command('sessions')
    .description("list this folder's sessions")
    .argument('[words...]', 'only those whose title has these')
    .option('--all', 'of every folder');
  sessions.action(async (words: string[]) =>
    (await past()).sessions(agentOptions(program.opts()), words, sessions.opts().all),
  );
  sessions
    .command('rename')
    .description('name a session')
    .argument('<id>')
    .argument('<title...>')
    .action(async (id: string, title: string[]) =>
      (await import('@tarn/core/sessions')).renameSession({}, id, title.join(' ')),
    );
  sessions
    .command('fork')
    .description('copy a session, and print the new id')
    .argument('<id>')
    .action(async (id: string) => print((await import('@tarn/core/sessions')).forkSession({}, id)));

  program
    .command('demo')
    .description('watch a scripted model fix a bug with the real tools; needs no key')
    .action(async () => setExitCode(await (await import('./demo.ts')).demo()));
  return program;
}
