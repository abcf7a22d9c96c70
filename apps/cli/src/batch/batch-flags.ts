import type { Command } from 'commander';
import { collect, parseAmount, parseCount } from '../options.ts';

export interface BatchFlags {
  out: string;
  concurrency: number;
  timeout: number;
  repeats: number;
  id?: string[];
  attempts?: number;
  votes?: number;
  baseline?: string;
  queue?: string;
}

export function addBatchFlags(command: Command): Command {
  return command
    .requiredOption('--out <dir>', 'where the settings, results, patches and journals go')
    .option('--id <pattern>', 'run only the tasks with this id, in which * stands for anything', collect)
    .option('--repeats <n>', 'run each task this many times, for pass@k', parseCount, 1)
    .option('--attempts <n>', 'make this many attempts in each run, and check the best', parseCount)
    .option('--votes <n>', 'selectors that vote among those attempts (default: 1)', parseCount)
    .option('--baseline <dir>', "compare with another batch's --out, task by task")
    .option('--concurrency <n>', 'tasks that run together, and attempts within each', parseCount, 4)
    .option('--timeout <seconds>', "each task's time limit", parseAmount, 1800)
    .option('--must-patch', 'a task is not done until something other than tests has changed')
    .option('--queue <url>', 'hand the tasks to `tarn worker` processes through this Redis');
}
