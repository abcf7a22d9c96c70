import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { join } from 'node:path';
import { within } from '../../base/within.ts';
import type { Supervisor } from './supervisor.ts';

export interface Process {
  /** The exit status of the command's own shell, once all that it printed has been delivered. */
  exited: Promise<number>;
  /** After `exited`: whether processes that it started live on. */
  lingers(): Promise<boolean>;
  /** Its process group, as later commands see it. */
  group(): number | undefined;
  /** The inodes of the sockets that its processes have open. */
  sockets(): Promise<string[]>;
  write(text: string): void;
  stop(): Promise<void>;
}

/** The stdin that a command gets, if one that can be written to. */
type Input = 'pipe' | 'terminal' | undefined;
/** The buffer is reused after the call. */
type OnData = (chunk: Buffer) => void;

/** A bash that waits for its script. */
export interface Launched {
  /** Names the script in the supervisor's folder, and marks the processes. */
  id: number;
  /** False once something has killed it. */
  waiting(): boolean;
  begin(input: Input, onData: OnData): Process;
  dismiss(): Promise<unknown>;
}

const KILLED = 137;
const { O_RDONLY, O_WRONLY, O_RDWR, O_NONBLOCK, O_NOFOLLOW } = constants;
/** How long to wait for a straggler, such as the `tee` in `> >(tee log)`, before it counts as a job. */
const STRAGGLER_MS = 100;
const buffer = Buffer.allocUnsafe(2 ** 16);

/** Reads what a FIFO holds right now. True if its writers are all gone. */
function drain(fd: number, onData: OnData): boolean {
  try {
    // Bounded, since a process in the background may keep it full.
    for (let reads = 0; reads < 32; reads++) {
      const length = readSync(fd, buffer);
      if (!length) return true;
      onData(buffer.subarray(0, length));
    }
  } catch {
    // EAGAIN: empty, but still open somewhere.
  }
  return false;
}

/** Each command writes to a FIFO of its own, so what it leaves running never mixes into another's output. */
export async function launch(supervisor: Supervisor, id: number): Promise<Launched> {
  const output = await supervisor.takeFifo();
  const gateName = await supervisor.takeFifo();
  const open = (name: string, flags: number) =>
    openSync(join(supervisor.folder, name), flags | O_NONBLOCK | O_NOFOLLOW);
  const fd = open(output, O_RDONLY);
  // Held until the command exits, so that the FIFO cannot read as ended before the command has opened it.
  const placeholder = open(output, O_WRONLY);
  const gate = open(gateName, O_RDWR);
  let onData: OnData = () => {};
  const onread = { buffer, callback: (length: number) => void onData(buffer.subarray(0, length)) };
  const reader = new Socket({ fd, writable: false, onread } as SocketConstructorOpts).on('error', () => {});
  const closed = new Promise((resolve) => reader.on('close', resolve));

  let stdin: Socket | undefined;
  let group: number | undefined;
  let inGroup = true;
  let ended = false;
  let giveUp = () => {};
  const abandoned = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
  const report = supervisor.ask(`run ${id} ${output} ${gateName}`, (pid) => (group = pid));

  const exited = Promise.race([report, abandoned]).then(async (words) => {
    ended = true;
    closeSync(placeholder);
    if (!stdin) closeSync(gate);
    inGroup = words?.[1] === '0';
    if (drain(fd, onData)) {
      reader.destroy();
      if (!inGroup) supervisor.returnFifo(output);
      if (!inGroup && !stdin) supervisor.returnFifo(gateName);
    } else {
      await within(STRAGGLER_MS, closed);
    }
    return words ? Number(words[0]) : KILLED;
  });

  const running = (input: Input): Process => ({
    exited,
    group: () => group,
    async lingers() {
      inGroup &&= (await supervisor.ask(`lingers ${group}`))?.[0] === '0';
      if (inGroup || !reader.destroyed) return true;
      stdin?.destroy();
      return false;
    },
    sockets: async () => (await supervisor.ask(`sockets ${id} ${inGroup ? (group ?? '') : ''}`)) ?? [],
    write(text) {
      if (!stdin) throw new Error('This job has no input. Start the command with background or tty to type into it.');
      // As on a terminal, Ctrl+D ends the input.
      if (input === 'pipe' && text.endsWith('\x04')) stdin.write(text.slice(0, -1), () => stdin?.destroy());
      else stdin.write(text);
    },
    async stop() {
      // Stopping a command that has not quite started would miss it.
      for (let tries = 0; !group && !supervisor.failure && tries < 500; tries++) await within(2, report);
      await supervisor.ask(`stop ${id} ${inGroup ? (group ?? '') : ''}`);
      // No report comes if the command killed the subshell that waited for it.
      await within(STRAGGLER_MS, report);
      giveUp();
      await exited;
      inGroup = false;
      reader.destroy();
      stdin?.destroy();
    },
  });

  return {
    id,
    waiting: () => !ended,
    begin(input, listener) {
      onData = listener;
      if (!ended) writeSync(gate, input ? 'listen\n' : 'run\n');
      if (!ended && input) stdin = new Socket({ fd: gate, readable: false }).on('error', () => {});
      return running(input);
    },
    dismiss() {
      if (!ended) writeSync(gate, '\n');
      return within(STRAGGLER_MS, exited);
    },
  };
}
