import { PROFILES, UsageError } from '@tarn/core';
import { Command, Option } from 'commander';
import { version } from '../../../package.json' with { type: 'json' };
import { addBatchFlags, type BatchFlags } from './batch/batch-flags.ts';
import { agentOptions, type Flags } from './flags.ts';
import { FRAME_MS, runHeadless, stopSignal } from './headless.ts';
import { addFileFlags, addResumeFlags, addRunFlags, addSettings, collect, outputFlag, positive } from './options.ts';
import { withStdin } from './stdin.ts';
import { print } from './streams.ts';

const inspect = () => import('./inspect.ts');
const past = () => import('./past.ts');
const record = () => import('./record.ts');
const HELP_WORDS = ['help', '--help', '-h'];
const noMouse = () => new Option('--no-mouse', "leave the mouse to the terminal's own selection");

async function chat(words: string[], flags: Flags): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
    throw new UsageError('The chat needs a terminal. To run one prompt without it, use tarn -p "PROMPT".');
  }
  const pick = flags.resume === true;
  const options = {
    ...agentOptions(flags),
    frameMs: FRAME_MS,
    requireTrust: true,
    ...(pick && { resume: undefined }),
  };
  const demo = async () => (await import('./demo.ts')).demoProject();
  return (await import('@tarn/tui')).startChat({
    options,
    pick,
    prompt: words.join(' ').trim(),
    mouse: flags.mouse,
    demo,
  });
}

export function buildProgram(args: string[], setExitCode: (code: number) => void): Command {
  const program = new Command('tarn')
    .description('A light, fast coding agent for the terminal.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} });

  /** The action gets the command's words, and the flags from either side of its name. It may give an exit code. */
  const act = <More>(command: Command, action: (words: string[], flags: Flags & More) => unknown) =>
    command.action(async () => {
      const outer = Object.entries(program.opts()).filter(([key]) => command.getOptionValueSource(key) !== 'cli');
      const code = await action(command.args, { ...command.opts<Flags & More>(), ...Object.fromEntries(outer) });
      if (typeof code === 'number') setExitCode(code);
    });
  const add = (usage: string, description: string, parent = program) => parent.command(usage).description(description);
  /** Describing these flags for every command would slow each start, so only a command that may be meant gets them. */
  function withSettings(command: Command): Command {
    const names = [command.name(), ...command.aliases(), command.parent?.name()];
    const isMeant = args.some((word) => names.includes(word) || HELP_WORDS.includes(word));
    return isMeant ? addSettings(command) : command;
  }

  addRunFlags(addFileFlags(addSettings(program, false), false))
    .argument('[prompt...]', 'the first message of the chat')
    .addOption(noMouse())
    .addOption(new Option('--list-profiles').hideHelp())
    .option('-p, --print [prompt]', 'run one turn and print the answer; piped stdin is appended');
  act<{ print?: string | true; listProfiles?: true }>(program, (words, flags) => {
    if (flags.listProfiles) return print(PROFILES.join('\n'));
    if (flags.print === undefined) return chat(words, flags);
    const typed = [flags.print === true ? [] : flags.print, words].flat().join(' ');
    return runHeadless(withStdin(typed, flags.stdin), agentOptions(flags), flags, typed);
  });
  // After -p every word is the prompt, even one that names a command.
  program.on('option:print', () => Object.assign(program, { commands: [] }));

  const interactive = add('interactive [prompt...]', 'open the chat, as plain `tarn` does')
    .alias('chat')
    .addOption(noMouse());
  act(addResumeFlags(addFileFlags(withSettings(interactive))), chat);

  const run = addRunFlags(addFileFlags(withSettings(add('run [task...]', "carry out a task alone, with Trae's tools"))))
    .option('-f, --file <path>', 'read the task from this file')
    .option('--attempts <n>', 'try this many times in separate copies, and apply the best', positive(true))
    .option('--verify <command>', 'an attempt counts only if this succeeds')
    .option('--concurrency <n>', 'attempts that run together (default: up to 8)', positive(true))
    .option('--votes <n>', 'selectors that vote among the attempts that pass (default: 1)', positive(true));
  act(run, async (words, flags) => (await import('./run.ts')).run(words, flags));

  const batch = addBatchFlags(withSettings(add('batch <tasks>', 'run each task of a JSONL file in a fresh checkout')));
  act<BatchFlags>(batch, async ([file = ''], flags) => (await import('./batch/batch.ts')).batch(file, flags));
  const worker = withSettings(add('worker', 'run the tasks of batches from a queue'))
    .requiredOption('--queue <url>', 'the Redis to take them from')
    .option('--concurrency <n>', 'tasks that run together', positive(true), 4);
  act<{ queue: string; concurrency: number }>(worker, async (_, flags) =>
    (await import('./batch/worker.ts')).work(flags.queue, flags.concurrency, agentOptions(flags), stopSignal()),
  );

  const undo = add('undo [paths...]', "take back a session's last turn, or these paths; a session's id may come first")
    .option('--redo', 'take back the last undo')
    .option('--dry-run', 'only show what would change')
    .option('--force [paths...]', 'also overwrite what you have changed since: everything, or these');
  act<object>(undo, async (words, flags) => (await past()).undo(agentOptions(flags), words, undo.opts()));

  const sessions = add('sessions [words...]', "list this folder's sessions, or those with these words").option(
    '--all',
    'of every folder',
  );
  act<{ all?: true }>(sessions, async (words, flags) => (await past()).sessions(agentOptions(flags), words, flags.all));
  const stored = () => import('@tarn/core/sessions');
  act(add('rename <id> <title...>', 'name a session', sessions), async ([id = '', ...title]) =>
    (await stored()).renameSession({}, id, title.join(' ')),
  );
  act(add('fork <id>', 'copy a session, and print the new id', sessions), async ([id = '']) =>
    print((await stored()).forkSession({}, id)),
  );

  const exporting = add('export [id]', 'write out a session, or convert a Trae trajectory')
    .addOption(
      new Option('--format <format>', 'default: by the ending of --out, or else trae').choices([
        'trae',
        'atif',
        'html',
        'markdown',
      ]),
    )
    .option('-o, --out <file>', 'write it there, and not to stdout');
  act<{ out?: string }>(exporting, async ([id], flags) => (await record()).exportRun(id, flags));
  const replay = addFileFlags(
    withSettings(add('replay [id]', 'run a session or a Trae trajectory again in a copy, with no model')),
  )
    .addOption(outputFlag())
    .option('--from-step <n>', 'hand over to a live model at this step', positive(true))
    .option('--hint <text>', 'tell that model this first');
  act(replay, async ([id], flags) => (await record()).replay(id, flags));

  const serving = withSettings(add('serve', 'serve the web app and the HTTP API'))
    .option('--port <n>', 'the port (default: any free one)', positive(true))
    .option(
      '--allow-origin <origin>',
      'let a page at this origin call the API, such as http://localhost:3000',
      collect,
    );
  act<{ port?: number; allowOrigin?: string[] }>(serving, async (_, flags) => {
    const { url, close } = await (await import('@tarn/server')).serve({
      options: agentOptions(flags),
      port: flags.port,
      allowedOrigins: flags.allowOrigin,
    });
    print(url);
    await new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
    await close();
  });
  const acp = withSettings(add('acp', 'serve an editor over the Agent Client Protocol'))
    .option('--login', 'open the chat instead, which sets up a provider if there is none')
    .addOption(noMouse().hideHelp());
  act<{ login?: true }>(acp, async (_, flags) =>
    flags.login ? chat([], flags) : (await import('@tarn/acp')).runAcp(agentOptions(flags)),
  );

  act(withSettings(add('show-config', 'show every setting and where it comes from')), async (_, flags) =>
    (await inspect()).showConfig(agentOptions(flags)),
  );
  act(add('tools', 'list the tools and the profiles that have them'), async () => (await inspect()).showTools());
  act(withSettings(add('doctor', 'check that everything a run needs is working')), async (_, flags) =>
    (await inspect()).doctor(agentOptions(flags)),
  );
  act(add('trust', "trust this folder's configuration files as they are now"), async (_, flags) =>
    (await inspect()).trust(agentOptions(flags)),
  );
  const mcp = add('mcp', 'log in to a remote MCP server, or out');
  act(withSettings(add('login <server>', 'log in through your browser', mcp)), async ([name = ''], flags) =>
    (await inspect()).mcpLogin(agentOptions(flags), name),
  );
  act(withSettings(add('logout <server>', 'delete the stored tokens', mcp)), async ([name = ''], flags) =>
    (await inspect()).mcpLogout(agentOptions(flags), name),
  );
  act(add('demo', 'watch a scripted model fix a bug with the real tools; needs no key'), async () =>
    (await import('./demo.ts')).demo(),
  );
  return program;
}
