import type { Recorder } from '../journal/recorder.ts';
import type { Guard } from '../loop/turn.ts';
import type { Asker } from '../policy/approvals.ts';
import { type Clearance, Gate, type GateOptions } from '../policy/gate.ts';
import type { Refusal } from '../policy/refusal.ts';
import type { Access, FileChange, ToolOutput } from '../protocol/index.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import { Checkpoints } from '../workspace/checkpoints/checkpoints.ts';
import { Hooks } from './hooks.ts';

type Input = Record<string, unknown>;
type OnRefusal = (refusal: Refusal) => void;

/** A call's clearance, with the access by which it can change files, if it has one. */
type ClearedCall = Clearance & { changing?: Access };

/** The edit that a call would make. Undefined if it would fail. */
function previewEdit(tool: Tool, input: Input, context: ToolContext): Promise<FileChange | undefined> {
  return tool.run(input, { ...context, dryRun: true }).then(
    ({ change }) => change,
    () => undefined,
  );
}

/** What stands between the model and the machine: the gate and the hooks before a call, and a checkpoint around it. */
export class Safeguards implements Guard {
  readonly gate: Gate;
  readonly checkpoints: Checkpoints;
  readonly hooks: Hooks;

  constructor(recorder: Recorder, options: Omit<GateOptions, 'emit' | 'leftOut' | 'made'>) {
    const { workspace, settings } = options;
    this.checkpoints = new Checkpoints(workspace, settings, recorder);
    this.gate = new Gate({
      ...options,
      emit: recorder.emit,
      leftOut: () => this.checkpoints.leftOut(),
      made: (path) => this.checkpoints.made(path),
    });
    this.hooks = new Hooks(settings.hooks, this.gate, this.checkpoints);
  }

  async judge(access: Access, asker: Asker): Promise<Refusal | undefined> {
    const { refusal } = await this.gate.clear(access, asker);
    return refusal;
  }

  async run(
    tool: Tool,
    input: Input,
    context: ToolContext,
    onRefusal: OnRefusal,
  ): Promise<ToolOutput | { refusal: Refusal }> {
    const accesses = tool.access(input, context.settings);
    const cleared = await this.#clear(accesses, tool, input, context, onRefusal);
    if (cleared.refusal) return { refusal: cleared.refusal };

    const [path] = accesses.flatMap((access) => ('path' in access ? context.workspace.resolve(access.path) : []));
    const call = tool.passesOn?.(input) ?? { tool: tool.name, input, path };
    const isEdit = cleared.changing?.kind === 'write';
    const objection = await this.hooks.aroundCall('before_tool', call, context, isEdit);
    if (objection) return { refusal: { kind: 'hook', reason: `a hook objects:\n${objection}` } };

    const output = await this.#runWithCheckpoint(tool, input, context, cleared);
    const feedback = await this.hooks.aroundCall('after_tool', { ...call, output: output.text }, context, isEdit);
    return feedback ? { ...output, text: `${output.text}\n\n[From a hook:]\n${feedback}` } : output;
  }

  async #clear(
    accesses: Access[],
    tool: Tool,
    input: Input,
    context: ToolContext,
    onRefusal: OnRefusal,
  ): Promise<ClearedCall> {
    const { callId, signal } = context;
    const asker: Asker = {
      callId,
      name: tool.name,
      origin: 'model',
      kind: tool.kind(input),
      subject: tool.subject(input),
    };
    const preview = () => previewEdit(tool, input, context);
    let cleared: ClearedCall = {};
    for (const access of accesses) {
      // A command is judged by the files as the last one left them.
      if (access.kind === 'run') await this.checkpoints.settle();
      const clearance = await this.gate.clear(access, asker, { preview, onRefusal });
      signal.throwIfAborted();
      if (clearance.refusal) return clearance;
      const mayChange = access.kind === 'write' || access.kind === 'tool' || (clearance.effect ?? 'reads') !== 'reads';
      cleared = { ...clearance, changing: mayChange ? access : cleared.changing };
    }
    return cleared;
  }

  async #runWithCheckpoint(tool: Tool, input: Input, context: ToolContext, cleared: ClearedCall): Promise<ToolOutput> {
    const { sandbox, effect, changing } = cleared;
    const recordChanges = changing && (await this.#beginCheckpoint(changing, context));
    try {
      context.signal.throwIfAborted();
      const output = await tool.run(input, { ...context, sandbox, conceals: (path) => this.gate.conceals(path) });
      const edited = Boolean(output.change) || (effect === 'edits' && output.exitCode === 0);
      return edited ? { ...output, edited } : output;
    } finally {
      await recordChanges?.();
      if (effect) this.checkpoints.jobsRan = (await context.shell()).jobs.some(({ stopped }) => !stopped);
    }
  }

  /** Gives the function to call once the tool has run. */
  #beginCheckpoint(access: Access, { callId, workspace, signal }: ToolContext): Promise<() => Promise<void>> {
    if (access.kind === 'write') return this.checkpoints.aroundEdit(callId, workspace.resolve(access.path), signal);
    return this.checkpoints.aroundCommand(callId, signal);
  }
}
