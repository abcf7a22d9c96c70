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
const IDLE = ['-ct', '--console-type', '-at', '--agent-type'];

export function translateArguments(args: string[]): string[] {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return args.flatMap((arg, at) => {
    const [name = ''] = arg.split('=');
    if (at >= end) return arg;
    if (/^--docker(file)?-[\w-]+$/.test(name)) {
      throw new UsageError(
        `Tarn has no ${name}: its commands run in a sandbox of their own, with no container (see docs/safety.md). To use an image, run Tarn inside it.`,
      );
    }
    if (IDLE.includes(name) || IDLE.includes(args[at - 1] ?? '')) return [];
    // A prompt such as "- fix this" is no flag. The space put before it here is trimmed off again.
    return /^-[^=]*\s/.test(arg) ? ` ${arg}` : (RENAMED.get(name) ?? name) + arg.slice(name.length);
  });
}
