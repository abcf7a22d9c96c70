import { join } from 'node:path';
import { messageOf } from '../protocol/failure.ts';
import { within } from '../within.ts';
import type { Launch, Process } from './process.ts';
import { BOOT } from './state.ts';

export async function startOnTerminal({ supervisor, id, onData }: Launch): Promise<Process> {
  const { spawn } = await import('node-pty').catch((error) => {
    throw new Error(`tty is not available, since node-pty did not load (${messageOf(error).split('\n')[0]}).`);
  });
  const [program = '', ...args] = [
    ...supervisor.prefix,
    'bash',
    '--norc',
    '-c',
    BOOT,
    'bash',
    join(supervisor.folder, `${id}.sh`),
  ];
  // The mark lets the supervisor end it, also after Tarn is killed.
  const env = { ...supervisor.env, [supervisor.mark]: String(id) };
  const terminal = spawn(program, args, { name: 'xterm-256color', cols: 120, rows: 40, cwd: '/', env });
  terminal.onData((text) => onData(Buffer.from(text)));
  let running = true;
  const exited = new Promise<number>((resolve) => {
    terminal.onExit(({ exitCode, signal }) => {
      running = false;
      resolve(signal ? 128 + signal : exitCode);
    });
  });
  return {
    exited,
    group: () => (supervisor.prefix.length ? undefined : terminal.pid),
    lingers: async () => false,
    write: (text) => terminal.write(text.replace(/\r?\n/g, '\r')),
    async stop() {
      await supervisor.ask(`stop ${id}`);
      for (const signal of ['SIGHUP', 'SIGKILL']) {
        if (running) terminal.kill(signal);
        await within(200, exited);
      }
      // node-pty aborts the whole process if its thread ends before it has reported the exit.
      await exited;
    },
  };
}
