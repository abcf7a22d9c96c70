import { messageOf, UsageError } from '@tarn/core';
import { CommanderError } from 'commander';
import { translateArguments } from './compatibility.ts';
import { EXIT_CODES } from './exit-codes.ts';
import { buildProgram } from './program.ts';
import { createReporter, OUTPUTS } from './reporter.ts';
import { flushed, say } from './streams.ts';

async function dispatch(args: string[]): Promise<number> {
  let code = 0;
  try {
    await buildProgram(args, (result) => (code = result)).parseAsync(translateArguments(args), { from: 'user' });
    return code;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    // Parsing may have failed before it reached --output, and scripts still expect their one record.
    const output = OUTPUTS.find(
      (name) => args.includes(`--output=${name}`) || args[args.indexOf('--output') + 1] === name,
    );
    const text = messageOf(error).replace(/^error: /, '');
    if (output) createReporter(output).failure(text);
    else say(text);
    return error instanceof CommanderError || error instanceof UsageError ? EXIT_CODES.usage : EXIT_CODES.failed;
  }
}

export async function runAndExit(args: string[]): Promise<never> {
  const code = await dispatch(args);
  await flushed();
  process.exit(code);
}
