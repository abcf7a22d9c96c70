import { existsSync, mkdirSync, statSync } from 'node:fs';
import { UsageError } from '@tarn/core';
import { agentOptions, type RunFlags, readProse } from './flags.ts';
import { runHeadless } from './headless.ts';
import { hasTerminal } from './question.ts';
import { withStdin } from './stdin.ts';
import { say } from './streams.ts';

/** As Trae names it, such as trajectory_20250131_235959.json, with a number added if that file exists. */
function trajectoryName(): string {
  const localTime = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  const stamp = localTime.replace(/[-:]/g, '').replace('T', '_');
  let name = `trajectory_${stamp}.json`;
  for (let n = 2; existsSync(name); n++) name = `trajectory_${stamp}_${n}.json`;
  return name;
}

export async function run(words: string[], flags: RunFlags): Promise<number> {
  const typed = words.join(' ').trim();
  if (typed && flags.file) throw new UsageError('Give the task as words or with --file, not both.');
  // As in Trae, a task that names a file is that file's text, and a missing working folder is made.
  const file = flags.file ?? (existsSync(typed) && statSync(typed).isFile() ? typed : undefined);
  const given = file ? readProse(file) : typed;
  const task = given && !flags.stdin ? given : withStdin(given, true);
  if (flags.workingDir && mkdirSync(flags.workingDir, { recursive: true }))
    say(`Made the working folder ${flags.workingDir}.`);
  const options = {
    ...agentOptions(flags),
    profile: flags.profile ?? 'trae',
    lakeview: true,
    trajectoryFile: flags.trajectoryFile ?? trajectoryName(),
  };
  if (!flags.attempts && !flags.verify) {
    if (!hasTerminal()) {
      const { requireCommands } = await import('@tarn/core/inspect');
      await requireCommands(options);
    }
    return runHeadless(task, options, flags, typed);
  }
  if (flags.outputSchema) throw new UsageError('--output-schema does not go with --attempts or --verify.');
  const { attempts } = await import('./attempts.ts');
  return attempts(await task, options, flags);
}
