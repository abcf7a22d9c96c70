import { writeFileSync } from 'node:fs';
import { within } from '../base/within.ts';
import type { Settings } from '../config/settings.ts';
import { discard, quote } from '../exec/shell/state.ts';
import { Gate, type GateParts } from '../policy/gate.ts';
import { wildcard } from '../policy/rules.ts';
import type { Access, ToolOutput } from '../protocol/index.ts';
import type { Needs } from '../protocol/names.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import { Checkpoints } from '../workspace/checkpoints/checkpoints.ts';
import type { SessionParts } from './open-session.ts';

export { sessionDiff, undo } from '../workspace/checkpoints/undo.ts';

const EDITORS = ['edit_file', 'write_file'];

/** What stands between the model and the machine: the gate before a call, and a checkpoint around it. */
export class Safeguards {
  readonly gate: Gate;
  readonly checkpoints: Checkpoints;
  #hooksRun = 0;

  constructor(parts: SessionParts, session: Pick<GateParts, 'ask' | 'shell'>) {
    const { workspace, settings, recorder, info } = parts;
    const checkpoints = new Checkpoints(workspace, settings, recorder);
    this.checkpoints = checkpoints;
    this.gate = new Gate({
      info,
      settings,
      workspace,
      sealed: parts.options.copy === 'sealed',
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
    context: ToolContext,
    refused: (reason: string, denied: boolean) => ToolOutput,
  ): Promise<ToolOutput> {
    const { workspace, signal, memory, callId } = context;
    const rehearse = () =>
      tool.run(input, { ...context, workspace: Object.assign(Object.create(workspace), { rehearsal: true }) }).then(
        ({ change }) => change,
        () => undefined,
      );
    let [changes, sandbox, effect]: [Access?, ToolContext['sandbox']?, string?] = [];
    for (const access of tool.access(input, context.settings)) {
      if (access.kind === 'run') await this.checkpoints.settle();
      const clearance = await this.gate.clear(
        access,
        { callId, name: tool.name, subject: tool.subject(input) },
        rehearse,
      );
      signal.throwIfAborted();
      if (clearance.refusal) return refused(clearance.refusal.reason, clearance.refusal.denied);
      ({ sandbox, effect } = clearance);
      if (access.kind === 'write' || access.kind === 'tool' || (effect && effect !== 'reads')) changes = access;
    }
    const path = tool
      .access(input, context.settings)
      .flatMap((access) => ('path' in access ? workspace.resolve(access.path) : []))[0];
    // A tool that is found on demand is called through another, and hooks must see the real one.
    const call =
      tool.name === 'mcp_call'
        ? { tool: String(input.name), input: input.arguments }
        : { tool: tool.name, input, path };
    // A hook for the editing tools also holds in profiles that edit with others.
    const aliases = changes?.kind === 'write' && !EDITORS.includes(tool.name) ? EDITORS : [];
    const names = [call.tool, ...aliases];
    const blocked = await this.hooks('before_tool', call, context, names);
    if (blocked) return refused(`a hook objects:\n${blocked}`, false);
    const after =
      changes?.kind === 'write'
        ? await this.checkpoints.aroundEdit(callId, workspace.resolve(changes.path), signal)
        : changes && (await this.checkpoints.aroundCommand(callId, signal));
    let output: ToolOutput;
    try {
      signal.throwIfAborted();
      output = await tool.run(input, { ...context, sandbox });
      if (output.change || output.exitCode === 0) memory.unverified = Boolean(output.change) || effect === 'edits';
    } finally {
      await after?.();
      if (effect) this.checkpoints.jobsRan = (await context.shell()).jobs.some(({ stopped }) => !stopped);
    }
    const feedback = await this.hooks('after_tool', { ...call, output: output.text }, context, names);
    return feedback ? { ...output, text: `${output.text}\n\n[From a hook:]\n${feedback}` } : output;
  }

  /** Runs a command of the user's in the workspace's root. It is confined, since it may run code that the agent wrote. */
  async runAside(
    command: string,
    { needs, timeout: given }: { needs?: Needs; timeout?: number },
    { shell, signal }: Pick<ToolContext, 'shell' | 'signal'>,
  ) {
    const { job, conclude } = await (await shell()).start(command, {
      sandbox: await this.gate.sandboxFor(needs),
      stateless: true,
    });
    const timeout = given || 600;
    const ended = await within(timeout * 1000, job.process.exited, signal);
    await job.stop();
    await conclude();
    const output = job.output.take(true);
    job.sandbox.conclude?.(output, false);
    return { passed: ended && job.exitCode === 0, output: ended ? output : `${output}\n[Stopped after ${timeout} s.]` };
  }

  /** What the first hook to fail has printed. What hooks change counts as the agent's doing, so that undo covers it. */
  async hooks(
    when: keyof Settings['hooks'],
    event: { tool?: string; path?: string; [more: string]: unknown },
    context: Pick<ToolContext, 'shell' | 'signal' | 'settings' | 'callId'>,
    names?: string[],
  ): Promise<string | undefined> {
    for (const hook of context.settings.hooks[when]) {
      const matches = (pattern: string) => names?.some((name) => wildcard(pattern).test(name));
      if (context.signal.aborted || (names && hook.tools && !hook.tools.some(matches))) continue;
      const input = `${(await context.shell()).folder}/hook-${++this.#hooksRun}`;
      writeFileSync(input, `${JSON.stringify(event)}\n`);
      const variables = `export TARN_TOOL=${quote(event.tool ?? '')} TARN_PATH=${quote(event.path ?? '')}`;
      const after = await this.checkpoints.aroundCommand(context.callId, context.signal);
      const { passed, output } = await this.runAside(
        `${variables}; exec <${quote(input)}; eval ${quote(hook.command)}`,
        hook,
        context,
      ).finally(after);
      discard(input);
      if (!passed) return output || `${hook.command} failed.`;
    }
    return undefined;
  }
}
