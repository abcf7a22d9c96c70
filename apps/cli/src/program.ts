// Every command, with its flags. The code behind a command is loaded only when that command runs.
import { PROFILES } from '@tarn/core';
import { Option } from 'commander';
import { addBatchFlags, type BatchFlags } from './batch/batch-flags.ts';
import { openChat } from './chat.ts';
import { agentOptions } from './flags.ts';
import { runHeadless, stopSignal } from './headless.ts';
import { addFileFlags, addResumeFlags, addRunFlags, addSettings, collect, outputFlag, parseCount } from './options.ts';
import { ProgramBuilder } from './program-builder.ts';
import { withStdin } from './stdin.ts';
import { print } from './streams.ts';

const noMouseFlag = () => new Option('--no-mouse', "leave the mouse to the terminal's own selection");

function addChatAndPrint(cli: ProgramBuilder): void {
  const { program } = cli;
  // Here -p means --print, so the flags go without Trae's letters.
  addSettings(program, { letters: false });
  addFileFlags(program, { letters: false });
  addRunFlags(program)
    .argument('[prompt...]', 'the first message of the chat')
    .addOption(noMouseFlag())
    .addOption(new Option('--list-profiles').hideHelp())
    .option('-p, --print [prompt]', 'run one turn and print the answer; piped stdin is appended');
  cli.handle<{ print?: string | true; listProfiles?: true }>(program, (words, flags) => {
    if (flags.listProfiles) return print(PROFILES.join('\n'));
    if (flags.print === undefined) return openChat(words, flags);
    const typed = (flags.print === true ? words : [flags.print, ...words]).join(' ');
    return runHeadless(withStdin(typed, flags.stdin), agentOptions(flags), flags, typed);
  });
  // After -p every word is the prompt, even one that names a command.
  program.on('option:print', () => Object.assign(program, { commands: [] }));

  const interactive = cli.add('interactive [prompt...]', 'open the chat, as plain `tarn` does');
  cli.withSettings(interactive.alias('chat').addOption(noMouseFlag()));
  addFileFlags(interactive);
  addResumeFlags(interactive);
  cli.handle(interactive, openChat);
}

function addUnattendedCommands(cli: ProgramBuilder): void {
  const run = cli.withSettings(cli.add('run [task...]', "carry out a task alone, with Trae's tools"));
  addFileFlags(run);
  addRunFlags(run)
    .option('-f, --file <path>', 'read the task from this file')
    .option('--attempts <n>', 'try this many times in separate copies, and apply the best', parseCount)
    .option('--verify <command>', 'an attempt counts only if this succeeds')
    .option('--concurrency <n>', 'attempts that run together (default: up to 8)', parseCount)
    .option('--votes <n>', 'selectors that vote among the attempts that pass (default: 1)', parseCount);
  cli.handle(run, async (words, flags) => (await import('./run.ts')).run(words, flags));

  const batch = cli.withSettings(cli.add('batch <tasks>', 'run each task of a JSONL file in a fresh checkout'));
  addBatchFlags(batch);
  cli.handle<BatchFlags>(batch, async ([file = ''], flags) => (await import('./batch/batch.ts')).batch(file, flags));

  const worker = cli
    .withSettings(cli.add('worker', 'run the tasks of batches from a queue'))
    .requiredOption('--queue <url>', 'the Redis to take them from')
    .option('--concurrency <n>', 'tasks that run together', parseCount, 4);
  cli.handle<{ queue: string; concurrency: number }>(worker, async (_, flags) => {
    const { work } = await import('./batch/worker.ts');
    return work(flags.queue, flags.concurrency, agentOptions(flags), stopSignal());
  });
}

function addSessionCommands(cli: ProgramBuilder): void {
  const past = () => import('./past.ts');
  const stored = () => import('@tarn/core/sessions');

  const undo = cli
    .add('undo [paths...]', "take back a session's last turn, or these paths; a session's id may come first")
    .option('--redo', 'take back the last undo')
    .option('--dry-run', 'only show what would change')
    .option('--force [paths...]', 'also overwrite what you have changed since: everything, or these');
  cli.handle(undo, async (words, flags) => (await past()).undo(agentOptions(flags), words, undo.opts()));

  const sessions = cli
    .add('sessions [words...]', "list this folder's sessions, or those with these words")
    .option('--all', 'of every folder');
  cli.handle<{ all?: true }>(sessions, async (words, flags) =>
    (await past()).sessions(agentOptions(flags), words, flags.all),
  );

  const rename = cli.add('rename <id> <title...>', 'name a session', sessions);
  cli.handle(rename, async ([id = '', ...title]) => (await stored()).renameSession({}, id, title.join(' ')));

  const fork = cli.add('fork <id>', 'copy a session, and print the new id', sessions);
  cli.handle(fork, async ([id = '']) => print((await stored()).forkSession({}, id)));
}

function addRecordCommands(cli: ProgramBuilder): void {
  const record = () => import('./record.ts');

  const format = new Option('--format <format>', 'default: by the ending of --out, or else trae');
  const exporting = cli
    .add('export [id]', 'write out a session, or convert a Trae trajectory')
    .addOption(format.choices(['trae', 'atif', 'html', 'markdown']))
    .option('-o, --out <file>', 'write it there, and not to stdout');
  cli.handle<{ out?: string }>(exporting, async ([id], flags) => (await record()).exportRun(id, flags));

  const replay = cli.add('replay [id]', 'run a session or a Trae trajectory again in a copy, with no model');
  addFileFlags(cli.withSettings(replay))
    .addOption(outputFlag())
    .option('--from-step <n>', 'hand over to a live model at this step', parseCount)
    .option('--hint <text>', 'tell that model this first');
  cli.handle(replay, async ([id], flags) => (await record()).replay(id, flags));
}

function addServerCommands(cli: ProgramBuilder): void {
  const serving = cli
    .withSettings(cli.add('serve', 'serve the web app and the HTTP API'))
    .option('--port <n>', 'the port (default: any free one)', parseCount)
    .option(
      '--allow-origin <origin>',
      'let a page at this origin call the API, such as http://localhost:3000',
      collect,
    );
  cli.handle<{ port?: number; allowOrigin?: string[] }>(serving, async (_, flags) => {
    const { serve } = await import('@tarn/server');
    const server = await serve({ options: agentOptions(flags), port: flags.port, allowedOrigins: flags.allowOrigin });
    print(server.url);
    await new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
    await server.close();
  });

  const acp = cli
    .withSettings(cli.add('acp', 'serve an editor over the Agent Client Protocol'))
    .option('--login', 'open the chat instead, which sets up a provider if there is none')
    .addOption(noMouseFlag().hideHelp());
  cli.handle<{ login?: true }>(acp, async (_, flags) => {
    if (flags.login) return openChat([], flags);
    const { runAcp } = await import('@tarn/acp');
    return runAcp(agentOptions(flags));
  });
}

function addSetUpCommands(cli: ProgramBuilder): void {
  const inspect = () => import('./inspect.ts');

  const showConfig = cli.withSettings(cli.add('show-config', 'show every setting and where it comes from'));
  cli.handle(showConfig, async (_, flags) => (await inspect()).showConfig(agentOptions(flags)));

  const tools = cli.add('tools', 'list the tools and the profiles that have them');
  cli.handle(tools, async () => (await inspect()).showTools());

  const doctor = cli.withSettings(cli.add('doctor', 'check that everything a run needs is working'));
  cli.handle(doctor, async (_, flags) => (await inspect()).doctor(agentOptions(flags)));

  const trust = cli.add('trust', "trust this folder's configuration files as they are now");
  cli.handle(trust, async (_, flags) => (await inspect()).trust(agentOptions(flags)));

  const mcp = cli.add('mcp', 'log in to a remote MCP server, or out');
  const login = cli.withSettings(cli.add('login <server>', 'log in through your browser', mcp));
  cli.handle(login, async ([name = ''], flags) => (await inspect()).mcpLogin(agentOptions(flags), name));
  const logout = cli.withSettings(cli.add('logout <server>', 'delete the stored tokens', mcp));
  cli.handle(logout, async ([name = ''], flags) => (await inspect()).mcpLogout(agentOptions(flags), name));

  const demo = cli.add('demo', 'watch a scripted model fix a bug with the real tools; needs no key');
  cli.handle(demo, async () => (await import('./demo.ts')).demo());
}

/** Gives the exit code. */
export function runProgram(args: string[]): Promise<number> {
  const cli = new ProgramBuilder(args);
  addChatAndPrint(cli);
  addUnattendedCommands(cli);
  addSessionCommands(cli);
  addRecordCommands(cli);
  addServerCommands(cli);
  addSetUpCommands(cli);
  return cli.run();
}
