import type { Recorder } from '../journal/recorder.ts';
import type { Guard } from '../loop/turn.ts';
import type { Asker } from '../policy/approvals.ts';
import { type Clearance, Gate, type GateOptions } from '../policy/gate.ts';
import type { Refusal } from '../policy/refusal.ts';
import type { Access, FileChange, FileCounts, SessionInfo, ToolOutput } from '../protocol/index.ts';
import { usualToolsFor } from '../tools/selection.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import { Checkpoints } from '../workspace/checkpoints/checkpoints.ts';
import type { FileEdit } from '../workspace/file-context.ts';
import { describeChanges } from './file-news.ts';
import { Hooks } from './hooks/hooks.ts';
import type { HookedCall } from './hooks/moment.ts';

type Input = Record<string, unknown>;
type Run = (more: Partial<ToolContext>) => Promise<ToolOutput>;
type OnRefusal = (refusal: Refusal) => void;

/** A call's clearance. `mayChange` is set if it can change files that it does not name. */
type ClearedCall = Clearance & { mayChange?: boolean };

/** The edit that a call would make to one file. Undefined if the call would fail. */
async function previewEdit(
  tool: Tool,
  input: Input,
  context: ToolContext,
  path: string,
): Promise<FileChange | undefined> {
  const edits: FileEdit[] = [];
  await tool.run(input, { ...context, dryRun: true, onEdit: (edit) => edits.push(edit) }).catch(() => {});
  return edits.find((edit) => edit.path === context.workspace.resolve(path))?.change;
}

const withLines = (output: ToolOutput, lines: string[]): ToolOutput => ({
  ...output,
  text: [output.text, ...lines].filter(Boolean).join('\n'),
});

const askerFor = (tool: Tool, input: Input, callId: string): Asker => ({
  callId,
  name: tool.name,
  origin: 'model',
  kind: tool.kind(input),
  subject: tool.subject(input),
});

/** What stands between the model and the machine: the gate and the hooks before a call, and a checkpoint around it. */
export class Safeguards implements Guard {
  readonly gate: Gate;
  readonly checkpoints: Checkpoints;
  readonly hooks: Hooks;
  /** A command whose changes were not known yet when its result was given. */
  #untoldCall: string | undefined;

  constructor(
    recorder: Recorder,
    { sessionId, path: journal }: Pick<SessionInfo, 'sessionId' | 'path'>,
    options: Omit<GateOptions, 'emit' | 'unkept' | 'ensureSnapshot' | 'made' | 'isInConversation'> & {
      stopTurn(): void;
    },
  ) {
    const { workspace, settings } = options;
    const regeneratedTest = () => this.gate.regeneratedTest();
    this.checkpoints = new Checkpoints({ workspace, settings, recorder, sessionId, regeneratedTest });
    this.gate = new Gate({
      ...options,
      emit: recorder.emit,
      unkept: () => this.checkpoints.unkept(),
      ensureSnapshot: () => this.checkpoints.ensureSnapshot(),
      made: (path) => this.checkpoints.made(path),
      isInConversation: (text) => JSON.stringify(recorder.history.messages).includes(text),
    });
    this.hooks = new Hooks({
      hooks: settings.hooks,
      session: { sessionId, journal, workspace, mode: options.mode },
      gate: this.gate,
      checkpoints: this.checkpoints,
      stopTurn: options.stopTurn,
      notify: (text) => recorder.emit({ type: 'notice', text }),
    });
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
    const asker = askerFor(tool, input, context.callId);
    const toolNames = [tool.name, ...usualToolsFor(tool, accesses), ...(tool.ruleNames?.(input) ?? [])];
    const refusal = await this.gate.clearCall({ toolNames, accesses }, asker);
    if (refusal) return { refusal };
    const cleared = await this.#clear(accesses, tool, input, context, onRefusal);
    if (cleared.refusal) return { refusal: cleared.refusal };

    const paths = accesses.flatMap((access) => ('path' in access ? context.workspace.resolve(access.path) : []));
    const isEdit = accesses.some(({ kind }) => kind === 'write');
    // A hook sees an edit of several files once for each of them.
    const hookPaths = isEdit ? paths : [paths[0]];
    const passedOn = tool.passesOn?.(input);
    const calls = hookPaths.map(
      (path): HookedCall =>
        passedOn
          ? { ...passedOn, toolNames: [passedOn.tool], accesses }
          : { tool: tool.name, toolNames, input, path, accesses },
    );
    const fromHooks: (string | undefined)[] = [];
    for (const call of calls) {
      const verdict = await this.hooks.at({ event: 'before_tool', call }, context);
      if (verdict.objection) return { refusal: { kind: 'hook', reason: `a hook objects:\n${verdict.objection}` } };
      const declined = verdict.question && (await this.gate.confirmCall(verdict.question, call, asker));
      if (declined) return { refusal: declined };
      fromHooks.push(verdict.context);
    }

    const run = async (more: Partial<ToolContext>) => {
      const sandbox = await cleared.sandbox?.();
      context.signal.throwIfAborted();
      const concealedAmong = (paths: string[]) => this.gate.secrecy.concealedAmong(paths);
      const progress = (tail: string) => context.progress(this.gate.secrecy.withoutLikelySecrets(tail));
      return tool.run(input, { ...context, sandbox, concealedAmong, progress, ...more });
    };
    const lateNews = this.#lateNews();
    const output = await (isEdit ? this.#edit(run, paths, context) : this.#act(run, cleared, context));
    for (const call of calls) {
      const verdict = await this.hooks.at({ event: 'after_tool', call, output }, context);
      fromHooks.push(verdict.objection, verdict.context);
    }
    const feedback = fromHooks.flatMap((said) => (said ? `\n[From a hook:]\n${said}` : []));
    return withLines(output, [...lateNews, ...feedback]);
  }

  redactSecretsIn(text: string, signal: AbortSignal): Promise<void> {
    return this.gate.secrecy.redactSecretsIn(text, signal);
  }

  changedFiles(): Promise<FileCounts[]> {
    return this.checkpoints.changedFiles();
  }

  async #clear(
    accesses: Access[],
    tool: Tool,
    input: Input,
    context: ToolContext,
    onRefusal: OnRefusal,
  ): Promise<ClearedCall> {
    const { callId, signal } = context;
    const asker = askerFor(tool, input, callId);
    let cleared: ClearedCall = {};
    for (const access of accesses) {
      // A command is judged by the files as the last one left them.
      if (access.kind === 'run') await this.checkpoints.settle();
      const preview = async () =>
        access.kind === 'write' ? previewEdit(tool, input, context, access.path) : undefined;
      const clearance = await this.gate.clear(access, asker, { preview, onRefusal });
      signal.throwIfAborted();
      if (clearance.refusal) return clearance;
      const mayChange = access.kind === 'tool' || (clearance.effect ?? 'reads') !== 'reads';
      cleared = { ...clearance, mayChange: mayChange || cleared.mayChange };
    }
    return cleared;
  }

  /** Runs a call that names the files which it changes. */
  async #edit(run: Run, paths: string[], { callId, workspace, settings, signal }: ToolContext): Promise<ToolOutput> {
    const recordChanges = await this.checkpoints.aroundEdit(callId, paths, signal);
    const edits: FileEdit[] = [];
    let output: ToolOutput;
    try {
      output = await run({ onEdit: (edit) => edits.push(edit) });
    } finally {
      await recordChanges();
    }
    if (!edits.length) return output;
    const { syntaxWarnings } = await import('../workspace/file-engine.ts');
    return withLines({ ...output, edited: true }, await syntaxWarnings(edits, workspace, settings.env));
  }

  /** Runs any other call. What it changes is found by looking. */
  async #act(run: Run, { effect, mayChange, reach }: ClearedCall, context: ToolContext): Promise<ToolOutput> {
    const { callId, signal } = context;
    const recordChanges = mayChange ? await this.checkpoints.aroundCommand(callId, signal, reach) : undefined;
    let output: ToolOutput;
    try {
      output = await run({});
    } finally {
      await recordChanges?.();
      if (effect) this.checkpoints.jobsRan = (await context.shell()).jobs.some(({ stopped }) => !stopped);
    }
    if (effect === 'edits' && output.exitCode === 0) output = { ...output, edited: true };
    if (!effect || !mayChange) return output;
    const changed = this.checkpoints.changedByCall(callId);
    if (!changed) this.#untoldCall = callId;
    return changed?.count ? withLines(output, [describeChanges(changed)]) : output;
  }

  /** In a large tree a quick command's result does not wait for the walk. The next result says what that found. */
  #lateNews(): string[] {
    const changed = this.#untoldCall === undefined ? undefined : this.checkpoints.changedByCall(this.#untoldCall);
    if (!changed) return [];
    this.#untoldCall = undefined;
    return changed.count ? [describeChanges(changed, 'Changed by the previous command')] : [];
  }
}
