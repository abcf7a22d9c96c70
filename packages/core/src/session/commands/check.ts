import type { CheckReport, CommandOf } from '../../protocol/index.ts';
import { Account } from '../../workspace/checkpoints/account.ts';
import { layOver } from '../../workspace/checkpoints/lay-over.ts';
import { restoreTests } from '../../workspace/checkpoints/restore-tests.ts';
import { stepsOf } from '../deliver.ts';
import { runAside } from '../run-aside.ts';
import type { Session } from '../session.ts';

async function putTestsBack(session: Session, command: string, hasOverlay: boolean): Promise<string[]> {
  const { checkpoints, steps } = await stepsOf(session);
  return restoreTests(checkpoints, new Account(steps).byPath, command, hasOverlay);
}

export function check(session: Session, request: CommandOf<'check'>): Promise<CheckReport> {
  return session.enqueue(async ({ context }) => {
    const { gate, checkpoints } = await session.safeguards();
    const command = session.opening.copy?.translate(request.command) ?? request.command;
    const restored = request.restoreTests ? await putTestsBack(session, command, Boolean(request.overlay)) : [];
    const problem = request.overlay && layOver(checkpoints, request.overlay);
    if (problem) return { passed: false, output: problem, restored };

    const needs = request.network ? 'network' : undefined;
    const aside = { name: 'check', subject: request.command, command, needs, timeout: request.timeout } as const;
    const { passed, output } = await runAside(aside, gate, context);
    return session.workspace.redact({ passed, output, restored });
  });
}
