import type { Frontend } from './frontend.ts';

const DEFAULT_ATTEMPTS = 3;

/** The argument is a number of attempts and then the task. Either can be left out. */
export async function attempts(frontend: Frontend, typed: string): Promise<void> {
  const [, typedNumber, typedTask] = /^(?:(\d+)(?:\s+|$))?(.*)$/s.exec(typed) ?? [];
  const task =
    typedTask || (await frontend.askText({ title: 'The task', detail: 'The attempts do not see this conversation.' }));
  if (!task) return;
  const verify = await frontend.askText({
    title: 'A command that a right attempt passes',
    detail: 'Such as npm test. It may be empty.',
  });
  if (verify === undefined) return;

  frontend.showBusy('Attempting');
  const result = await frontend.send({
    type: 'attempts',
    task,
    attempts: Math.max(1, Number(typedNumber ?? DEFAULT_ATTEMPTS)),
    verify: verify || undefined,
  });
  if (result.status === 'done') frontend.say('/undo takes it back.');
}
