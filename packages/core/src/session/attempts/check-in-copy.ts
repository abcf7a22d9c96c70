// An attempt's own copy also holds its ignored files, its commits and its running servers, none of which the user will
// get. So a check runs in a new copy of the project, which is given only the changes.
import { join } from 'node:path';
import { type Redact, redactor } from '../../base/redact.ts';
import { Shell } from '../../exec/shell/shell.ts';
import { Gate } from '../../policy/gate.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { CheckRun } from '../../protocol/index.ts';
import { overwrite } from '../../workspace/checkpoints/undo/overwrite.ts';
import type { Change } from '../../workspace/checkpoints/version.ts';
import { type Copy, createCopy } from '../../workspace/copy/copy.ts';
import { withPathsMoved } from '../../workspace/copy/moved-paths.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { runAside } from '../run-aside.ts';
import { movedIntoCopy } from '../session-settings.ts';
import { failuresThatMatter } from './apply-patch.ts';
import type { Run } from './run.ts';

/** The end of a check's output says why it failed. */
const KEPT_OUTPUT_CHARS = 4000;

/** Secrets are hidden first, since half of one would no longer be recognised. */
export function asCheckRun({ passed, output }: CheckRun, redact: Redact): CheckRun {
  return { passed, output: redact(output).slice(-KEPT_OUTPUT_CHARS).toWellFormed() };
}

async function runIn(copy: Copy, run: Run, command: string, written: Set<string>): Promise<CheckRun> {
  const { session, signal, request } = run;
  const { home, origin, redact, redactFromNowOn } = session.opening;
  const settings = movedIntoCopy(session.settings, copy, home, false);
  const ownShell = new Shell(copy.root, settings.env, { redact: redactor(settings.secrets) });
  const shell = async () => ownShell;
  const { mode } = session.info;
  const gate = new Gate({
    settings,
    workspace: new Workspace({ root: copy.root, home, origin, redact }),
    mode: () => mode,
    sealed: false,
    shell,
    emit: session.recorder.emit,
    redactFromNowOn,
    made: (path) => written.has(path),
    // Nothing in this copy is ever undone.
    unkept: () => [],
    ensureSnapshot: async () => {},
  });
  try {
    const check = { subject: command, command: copy.translate(command), timeout: request.checkTimeout };
    const { passed, output } = await runAside({ name: 'check', ...check }, gate, { shell, signal });
    return asCheckRun({ passed, output: copy.translateBack(output) }, redact);
  } finally {
    await ownShell.close();
    await gate.close();
  }
}

/** Runs `command` on the project as it would be with each of `layers` laid over it in turn. Throws if it is interrupted. */
export async function checkInCopy(run: Run, command: string, ...layers: Change[][]): Promise<CheckRun> {
  const { session, store, signal } = run;
  const { origin, home } = session.opening;
  signal.throwIfAborted();
  const copy = await createCopy(origin, home, session.settings.data, signal);
  try {
    const written = new Set<string>();
    for (const layer of layers) {
      const changes = layer.map((change) => ({
        ...change,
        after: withPathsMoved(store, change.after, copy.translate),
      }));
      const [failure] = failuresThatMatter(overwrite(store, copy.root, changes), changes);
      if (failure) return { passed: false, output: `${failure.path} cannot be written: ${failure.reason}.` };
      for (const { path } of changes) written.add(join(copy.root, path));
    }
    const checked = await runIn(copy, run, command, written).catch((error) => ({
      passed: false,
      output: messageOf(error),
    }));
    signal.throwIfAborted();
    return checked;
  } finally {
    await copy.remove();
  }
}
