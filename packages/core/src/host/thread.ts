import { Worker } from 'node:worker_threads';

/** The vendor SDKs read these by themselves and would send them to any address, so the worker must not see them. */
const SDK_VARIABLE = /^(OPENAI|ANTHROPIC)_/;
let spare: Worker | undefined;

function start(env: NodeJS.ProcessEnv): Worker {
  return new Worker(`${import.meta.dirname}/boot.cjs`, {
    workerData: 'worker.cjs',
    env: Object.fromEntries(Object.entries(env).filter(([name, value]) => value && !SDK_VARIABLE.test(name))),
    execArgv: [],
    // Node would close each FIFO's descriptor again when the worker ends, by which time it is another thread's.
    trackUnmanagedFds: false,
    // Nothing that a library logs may reach the terminal.
    stdout: true,
    stderr: true,
    // V8 grows a heap more eagerly the higher its limit is, and the defaults pile up tens of megabytes of garbage.
    resourceLimits: { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 1000 },
  });
}

/** Starts the next agent's thread now, so that it loads while the host does. It serves an agent with the process's `env`. */
export function prestart(): void {
  spare ??= start(process.env).on('error', () => {});
  spare.unref();
}

export function takeThread(env?: NodeJS.ProcessEnv): Worker {
  const taken = !env && spare?.threadId !== -1 ? spare : undefined;
  if (!taken) return start(env ?? process.env);
  spare = undefined;
  taken.ref();
  return taken;
}
