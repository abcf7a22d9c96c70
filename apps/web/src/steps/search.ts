import { type Step, textOf } from '@tarn/core/views';
import { inputOf } from '../trace/step.tsx';

/** Whether anything that the step shows matches, in its subagents too. */
export function matches({ reply, summary, calls }: Step, pattern: RegExp): boolean {
  const has = (...texts: (string | undefined)[]) => texts.some((text) => text && pattern.test(text));
  return (
    has(
      summary?.task,
      summary?.details,
      summary?.tags.join(' '),
      textOf(reply.blocks),
      textOf(reply.blocks, 'reasoning'),
    ) ||
    calls.some(
      ({ call, result, steps }) =>
        has(call.name, result?.headline, result?.text, result?.change?.diff, inputOf(call)) ||
        steps?.all.some((step) => matches(step, pattern)),
    )
  );
}
