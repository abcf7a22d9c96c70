import { messageOf, UsageError } from '@tarn/core';
import { CommanderError } from 'commander';
import { translateArguments } from './compatibility.ts';
import { EXIT_CODES } from './exit-codes.ts';
import { runProgram } from './program.ts';
import { createReporter, OUTPUTS, type Output } from './reporter.ts';
import { flushed, say } from './streams.ts';

/** Parsing may have failed before it reached --output, and scripts still expect their one record. */
function outputNamedIn(args: string[]): Output | undefined {
  const followsFlag = (name: string) => args.some((arg, at) => arg === name && args[at - 1] === '--output');
  return OUTPUTS.find((name) => args.includes(`--output=${name}`) || followsFlag(name));
}

async function dispatch(args: string[]): Promise<number> {
  try {
    return await runProgram(translateArguments(args));
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    const output = outputNamedIn(args);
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
