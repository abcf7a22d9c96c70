import { existsSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { whyUnsupported } from '../platform/supported.ts';
import { messageOf, UsageError } from '../protocol/failure.ts';

/** The vendor SDKs read these by themselves and would send them to any address, so the worker must not see them. */
const SDK_VARIABLE = /^(OPENAI|ANTHROPIC)_/;
/**
 * From a limit of 2048 MB on, V8 lets a heap grow fourfold between collections, which adds about 30 MB of garbage to a
 * run of 200 steps. Node's `--max-old-space-size` overrides this.
 */
const HEAP_LIMIT_MB = 2000;
const OUT_OF_MEMORY =
  'Tarn ran out of memory. Every finished step is saved in the session. To allow more, start Tarn with NODE_OPTIONS=--max-old-space-size=8192 (in megabytes).';

const BUNDLED =
  '@tarn/core starts a thread from its own files, so it cannot be bundled. Leave it out: with esbuild, --external:@tarn/core.';
const BOOT_FILE = `${import.meta.dirname}/boot.cjs`;

let spare: Worker | undefined;

function start(env: NodeJS.ProcessEnv): Worker {
  return new Worker(BOOT_FILE, {
    workerData: 'worker.cjs',
    env: Object.fromEntries(Object.entries(env).filter(([name, value]) => value && !SDK_VARIABLE.test(name))),
    execArgv: [],
    // Node would close each FIFO's descriptor again when the worker ends, by which time it is another thread's.
    trackUnmanagedFds: false,
    // Nothing that a library logs may reach the terminal.
    stdout: true,
    stderr: true,
    // The default young generation would hold tens of megabytes of garbage too.
    resourceLimits: { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: HEAP_LIMIT_MB },
  });
}

/** Starts the next agent's thread now, so that it loads while the host does. It serves an agent with the process's `env`. */
export function prestart(): void {
  spare ??= start(process.env).on('error', () => {});
  spare.unref();
}

export function takeThread(env?: NodeJS.ProcessEnv): Worker {
  const unsupported = whyUnsupported();
  if (unsupported) throw new UsageError(unsupported);
  if (!existsSync(BOOT_FILE)) throw new UsageError(BUNDLED);
  const taken = !env && spare?.threadId !== -1 ? spare : undefined;
  if (!taken) return start(env ?? process.env);
  spare = undefined;
  taken.ref();
  return taken;
}

/** What to tell the user of the error that ended a thread. */
export function describeCrash(error: NodeJS.ErrnoException): string {
  return error?.code === 'ERR_WORKER_OUT_OF_MEMORY' ? OUT_OF_MEMORY : `Tarn's core crashed: ${messageOf(error)}`;
}
