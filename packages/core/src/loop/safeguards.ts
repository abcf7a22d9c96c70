import { Checkpoints } from '../checkpoints/checkpoints.ts';
import { Gate, type GateParts } from '../policy/gate.ts';
import type { Access, ToolOutput } from '../protocol/index.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import type { SessionParts } from './open-session.ts';

export { sessionDiff, undo } from '../checkpoints/undo.ts';

/** What stands between the model and the machine: the gate before a call, and a checkpoint around it. */
export class Safeguards {
  readonly gate: Gate;
  readonly checkpoints: Checkpoints;

  constructor(parts: SessionParts, session: Pick<GateParts, 'ask' | 'shell'>) {
    const { workspace, settings, recorder, info } = parts;
    const checkpoints = new Checkpoints(workspace, settings, recorder);
    this.checkpoints = checkpoints;
    this.gate = new Gate({
      info,
      settings,
      workspace,
      ...session,
      emit: recorder.emit,
      leftOut: () => checkpoints.leftOut(),
      made: (path) => checkpoints.made(path),
    });
  }

  /** Runs the call if it may. `refused` is told why if it may not. */
  async run(
    tool: Tool,
    input: Record<string, unknown>,
    callId: string,
    context: ToolContext,
    refused: (reason: string, denied: boolean) => ToolOutput,
  ): Promise<ToolOutput> {
    const { workspace, signal, memory } = context;
    const rehearse = () =>
      tool.run(input, { ...context, workspace: Object.assign(Object.create(workspace), { rehearsal: true }) }).then(
        ({ change }) => change,
        () => undefined,
      );
    let [changes, sandbox, effect]: [Access?, ToolContext['sandbox']?, string?] = [];
    for (const access of tool.access(input, context.settings)) {
      if (access.kind === 'run') await this.checkpoints.settle();
      const clearance = await this.gate.clear(access, { callId, name: tool.name }, rehearse);
      signal.throwIfAborted();
      if (clearance.refusal) return refused(clearance.refusal.reason, clearance.refusal.denied);
      ({ sandbox, effect } = clearance);
      if (access.kind === 'write' || access.kind === 'tool' || (effect && effect !== 'reads')) changes = access;
    }
    const after =
      changes?.kind === 'write'
        ? await this.checkpoints.aroundEdit(callId, workspace.resolve(changes.path), signal)
        : changes && (await this.checkpoints.aroundCommand(callId, signal));
    try {
      signal.throwIfAborted();
      const output = await tool.run(input, { ...context, sandbox });
      if (output.change || output.exitCode === 0) memory.unverified = Boolean(output.change) || effect === 'edits';
      return output;
    } finally {
      await after?.();
      if (effect) this.checkpoints.jobsRan = (await context.shell()).jobs.some(({ stopped }) => !stopped);
    }
  }
}
