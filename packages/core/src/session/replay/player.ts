import { movePaths } from '../../base/paths.ts';
import { clip } from '../../base/wording.ts';
import { portable } from '../../journal/fold-history.ts';
import type { Timeline } from '../../journal/timeline.ts';
import { runCalls } from '../../loop/run-calls.ts';
import { inOwnShell, subagentTurn } from '../../loop/subagent.ts';
import type { Turn } from '../../loop/turn.ts';
import { callsOf } from '../../protocol/blocks.ts';
import type { Block, Call, Divergence, Entry, EventOf, Outcome, ToolOutput } from '../../protocol/index.ts';
import { NO_TOTALS } from '../../protocol/totals.ts';
import { findTool } from '../../tools/profiles.ts';
import type { Checkpoints } from '../../workspace/checkpoints/checkpoints.ts';
import { toBytes } from '../../workspace/edit/bytes.ts';
import { describeChange } from '../../workspace/edit/diff.ts';
import { guessRoot } from './guess-root.ts';
import { RecordedFiles } from './recorded-files.ts';

type Reply = Entry & EventOf<'reply'>;
type ToolResult = EventOf<'tool_result'>;

/** A call with one of these outcomes never ran to its end, so there is nothing to compare another run with. */
const UNFINISHED: Outcome[] = ['denied', 'invalid', 'not_run', 'interrupted', 'unknown'];
const COMMAND_NOT_FOUND = 127;

/** The tools that wrote format 1 could do less. What they failed at, such as reading a PDF or running `rg`, may work now. */
function mayWorkNow({ outcome, exitCode }: ToolResult): boolean {
  return outcome === 'failed' && (exitCode === undefined || exitCode === COMMAND_NOT_FOUND);
}

interface Stage {
  checkpoints: Checkpoints;
  timeline: Timeline;
  gitDir?: string;
}

/** Plays a recording's replies with the real tools, in a copy, and compares each step with what it did the first time. */
export class Player {
  divergence: Divergence | undefined;
  steps = 0;
  readonly #entries: Entry[];
  readonly #stage: Stage;
  readonly #files: RecordedFiles;
  readonly #root: string;
  readonly #recordedRoot: string;
  readonly #results = new Map<string, Entry & ToolResult>();
  /** Another agent's recording does not say which files each step changed. */
  readonly #comparesFiles: boolean;
  readonly #isFormat1: boolean;

  constructor(entries: Entry[], stage: Stage) {
    const header = entries[0]?.type === 'session' ? entries[0] : undefined;
    this.#entries = entries;
    this.#stage = stage;
    this.#files = new RecordedFiles(stage.checkpoints, entries, stage.gitDir);
    this.#root = stage.checkpoints.workspace.root;
    this.#recordedRoot = header?.cwd || guessRoot(entries, this.#root) || this.#root;
    this.#comparesFiles = header !== undefined && !header.importedFrom;
    this.#isFormat1 = header?.version === 1;
    for (const entry of entries) if (entry.type === 'tool_result') this.#results.set(entry.callId, entry);
  }

  /** Plays the main agent's entries, stopping before step `until`. */
  async play(base: Turn, until = Number.POSITIVE_INFINITY): Promise<void> {
    const turn = this.#intercepting(base);
    await this.#files.goToStart(this.#recordedRoot);
    for (const entry of this.#entries.filter(({ agent }) => agent === 'main')) {
      if (this.#hasStopped(turn)) return;
      if (entry.type === 'user') turn.record({ ...entry, text: this.#inCopy(entry.text) });
      if (entry.type !== 'reply') continue;
      if (this.steps + 1 >= until) return this.#files.catchUpTo(entry.id);
      this.steps++;
      await this.#playStep(turn, entry);
    }
  }

  async #playSubagent(parent: Turn, callId: string): Promise<void> {
    const entries = this.#entries.filter(({ agent }) => agent === callId);
    const prompt = entries.find((entry) => entry.type === 'user');
    if (!prompt) return;
    const turn = this.#intercepting(subagentTurn(parent, callId, prompt.text, false));
    await inOwnShell(turn, async () => {
      for (const entry of entries)
        if (entry.type === 'reply' && !this.#hasStopped(turn)) await this.#playStep(turn, entry);
    });
  }

  async #playStep(turn: Turn, recorded: Reply): Promise<void> {
    const calls = callsOf(recorded.blocks);
    const resultIds = calls.map(({ id }) => this.#results.get(id)?.id ?? 0);
    await this.#files.catchUpTo(Math.max(recorded.id, ...resultIds));
    const reply = turn.record({
      type: 'reply',
      step: recorded.step,
      stop: recorded.stop,
      provider: 'script',
      model: 'recorded',
      api: 'script',
      blocks: portable(recorded.blocks).map((block) => this.#blockInCopy(turn, block)),
      ...NO_TOTALS,
      ms: 0,
    });
    const { results } = await runCalls(turn, reply);
    await this.#stage.checkpoints.settle();
    for (const result of results) {
      const call = calls.find(({ id }) => id === result.callId);
      if (call && !this.#hasStopped(turn) && this.#runsAgain(turn, call)) this.#compare(call, result);
    }
  }

  #hasStopped(turn: Turn): boolean {
    return this.divergence !== undefined || turn.context.signal.aborted;
  }

  #runsAgain(turn: Turn, call: Call): boolean {
    const recorded = this.#results.get(call.id);
    if (!recorded || UNFINISHED.includes(recorded.outcome)) return false;
    if (this.#isFormat1 && mayWorkNow(recorded)) return false;
    return findTool(turn.tools, call.name)?.replayable ?? false;
  }

  /** In this turn, a call that is not run again has the effects and the result that it had the first time. */
  #intercepting(base: Turn): Turn {
    const intercept = async (call: Call): Promise<ToolOutput | undefined> => {
      if (this.#runsAgain(base, call)) return undefined;
      await this.#playSubagent(base, call.id);
      this.#files.applyChangesOf(call.id);
      const recorded = this.#results.get(call.id);
      if (!recorded) return { text: 'Not run.', headline: 'not run', outcome: 'not_run' };
      const { text, headline, outcome, todos } = recorded;
      return { text: this.#inCopy(text), headline, outcome, todos };
    };
    return { ...base, intercept };
  }

  #compare(call: Call, result: ToolResult): void {
    const recorded = this.#results.get(call.id);
    if (!recorded) return;
    const hasExitCode = recorded.exitCode !== undefined;
    const refsNow = this.#stage.timeline.all.flatMap(({ by, callId, ref }) =>
      by === 'agent' && callId === call.id ? ref : [],
    );
    const effectsThen = this.#describeEffects(recorded, this.#files.refsOf(call.id), hasExitCode);
    const effectsNow = this.#describeEffects(result, refsNow, hasExitCode);
    if (effectsThen === effectsNow) return;
    const before = toBytes(`${effectsThen}output:\n${recorded.text}\n`);
    const after = toBytes(`${effectsNow}output:\n${this.#asRecorded(result.text)}\n`);
    const { diff } = describeChange('', before, after);
    this.divergence = { step: this.steps, call: clip(`${result.name} ${call.arguments}`, 500), diff };
  }

  /** A call's exit status and file changes, as text. */
  #describeEffects({ exitCode, outcome }: ToolResult, refs: string[], withExitCode: boolean): string {
    const success = outcome === 'ok' ? 'succeeded' : 'failed';
    const status = withExitCode ? `exit ${exitCode ?? 'none'}` : success;
    return this.#asRecorded(`status: ${status}\n${this.#comparesFiles ? this.#files.describe(refs) : ''}`);
  }

  #blockInCopy(turn: Turn, block: Block): Block {
    if (block.type !== 'call') return block;
    const name = findTool(turn.tools, block.name)?.name ?? block.name;
    return { ...block, name, arguments: this.#inCopy(block.arguments) };
  }

  #inCopy(text: string): string {
    return movePaths(text, this.#recordedRoot, this.#root);
  }

  #asRecorded(text: string): string {
    return movePaths(text, this.#root, this.#recordedRoot);
  }
}
