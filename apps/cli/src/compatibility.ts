// The spellings of Trae Agent and Tiny Trae.
import { UsageError } from '@tarn/core';

const RENAMED = new Map(
  Object.entries({
    '-mp': '--must-patch',
    '-pp': '--patch-path',
    '--model-base-url': '--base-url',
    '-profile': '--profile',
    '-list-profiles': '--list-profiles',
  }),
);
/** Tarn has one console and one kind of agent, so these and their values change nothing. */
const IGNORED = ['-ct', '--console-type', '-at', '--agent-type'];

const DOCKER_FLAG = /^--docker(file)?-[\w-]+$/;
/** A prompt such as "- fix this", which is no flag. */
const DASH_AND_WORDS = /^-[^=]*\s/;

export function translateArguments(args: string[]): string[] {
  const endOfFlags = args.includes('--') ? args.indexOf('--') : args.length;
  return args.flatMap((arg, at) => {
    if (at >= endOfFlags) return arg;
    const [name = ''] = arg.split('=');
    if (DOCKER_FLAG.test(name)) {
      throw new UsageError(
        `Tarn has no ${name}: its commands run in a sandbox of their own, with no container (see docs/safety.md). To use an image, run Tarn inside it.`,
      );
    }
    if (IGNORED.includes(name) || IGNORED.includes(args[at - 1] ?? '')) return [];
    // The space keeps it from being parsed as a flag, and is trimmed off later.
    if (DASH_AND_WORDS.test(arg)) return ` ${arg}`;
    return (RENAMED.get(name) ?? name) + arg.slice(name.length);
  });
}
