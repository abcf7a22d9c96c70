// Plays a recording's replies with the real tools, in a copy, and compares each step with what it did the first time.
import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { movePaths } from '../base/paths.ts';
import { clip } from '../base/wording.ts';
import { portable } from '../journal/fold-history.ts';
import { runCalls } from '../loop/run-calls.ts';
import { inOwnShell, subagentTurn } from '../loop/subagent.ts';
import type { Turn } from '../loop/turn.ts';
import { callsOf } from '../protocol/blocks.ts';
import { UsageError } from '../protocol/failure.ts';
import type { Answers, Call, Entry, EventOf, ToolOutput } from '../protocol/index.ts';
import { NO_TOTALS } from '../protocol/totals.ts';
import { findTool } from '../tools/profiles.ts';
import { applyChanges } from '../workspace/checkpoints/apply.ts';
import type { Checkpoints } from '../workspace/checkpoints/checkpoints.ts';
import { restoreRefs } from '../workspace/checkpoints/git-refs.ts';
import type { Manifest } from '../workspace/checkpoints/tree.ts';
import { type Change, isKept, type Version, withoutParents } from '../workspace/checkpoints/version.ts';
import { toBytes } from '../workspace/edit/bytes.ts';
import { describeChange } from '../workspace/edit/diff.ts';
import { ignoresFile } from '../workspace/walk.ts';
import type { Session } from './session.ts';

/** Calls that never ran to their end, and tools that reach beyond the copy, give what they gave the first time. */
const UNFINISHED = ['denied', 'not run', 'interrupted', 'outcome unknown'];
const LOCAL =
  /^(read_file|list_files|edit_file|write_file|ripgrep|bash|job|str_replace_based_edit_tool|json_edit_tool|calculator)$/;
const PRUNED = "This session's starting snapshot has been pruned from the store, so it cannot be replayed.";

type Reply = Entry & EventOf<'reply'>;
type Result = EventOf<'tool_result'>;

/** A foreign trajectory may not name its root. It is then the folder under which most of its paths are found here. */
function guessRoot(entries: Entry[], here: string): string {
  const calls = entries.flatMap((entry) => (entry.type === 'reply' ? callsOf(entry.blocks) : []));
  const paths = calls
    .flatMap(
      (call) =>
        /(?:"(?:file_)?path": ?"(?=\/)|"command": ?"cd )(\/(?:[^" ]| (?![&;|]))+?)(?:"| ?[&;|])/.exec(
          call.arguments,
        )?.[1] ?? [],
    )
    .filter((path) => !path.startsWith('/tmp/') || path.split('/').length > 3);
  const ancestors = (path: string): string[] => (path === '/' ? [] : [path, ...ancestors(dirname(path))]);
  const score = (root: string) =>
    paths.reduce(
      (sum, path) =>
        sum +
        (path.startsWith(`${root}/`)
          ? 1 + Number(existsSync(join(here, path.slice(root.length))))
          : Number(path === root) / 2),
      0,
    );
  return [...new Set(paths.flatMap(ancestors))].sort((a, b) => score(b) - score(a) || b.length - a.length)[0] ?? '';
}

class Replay {
  divergence: Answers['replay']['divergence'];
  steps = 0;
  readonly #session: Session;
  readonly #entries: Entry[];
  readonly #checkpoints: Checkpoints;
  readonly #root: string;
  readonly #recordedRoot: string;
  readonly #results = new Map<string, Result & { id: number }>();
  readonly #changes = new Map<string, string[]>();
  /** What changed the files apart from the agent's steps, in order. */
  readonly #outside: Entry[];
  /** Whether the recording says which files each step changed. */
  readonly #native: boolean;

  constructor(session: Session, checkpoints: Checkpoints, entries: Entry[]) {
    [this.#session, this.#checkpoints, this.#entries, this.#root] = [
      session,
      checkpoints,
      entries,
      session.parts.info.cwd,
    ];
    const [header] = entries;
    this.#native = header?.type === 'session' && header.sessionId !== 'trae';
    this.#recordedRoot = (header?.type === 'session' && header.cwd) || guessRoot(entries, this.#root);
    for (const entry of entries) {
      if (entry.type === 'tool_result') this.#results.set(entry.callId, entry);
      if (entry.type === 'checkpoint' && entry.callId)
        this.#changes.set(entry.callId, [...(this.#changes.get(entry.callId) ?? []), entry.ref]);
    }
    this.#outside = entries.filter(
      (entry) => entry.type === 'snapshot' || (entry.type === 'checkpoint' && !this.#results.has(entry.callId ?? '')),
    );
  }

  /** Plays one agent's entries, stopping before step `until`. */
  async play(base: Turn, agent: string, until = Number.POSITIVE_INFINITY): Promise<void> {
    const turn: Turn = { ...base, intercept: (call: Call) => this.#intercept(turn, call) };
    const [first] = this.#outside;
    if (agent === 'main' && first?.type === 'snapshot') await this.#catchUp(first.id);
    for (const entry of this.#entries.filter((each) => each.agent === agent)) {
      if (this.divergence || turn.context.signal.aborted) return;
      if (entry.type === 'user' && agent === 'main') turn.record({ ...entry, text: this.#here(entry.text) });
      if (entry.type !== 'reply') continue;
      if (agent === 'main' && this.steps + 1 >= until) return this.#catchUp(entry.id);
      if (agent === 'main') this.steps++;
      await this.#step(turn, entry);
    }
  }

  #here(text: string): string {
    return this.#recordedRoot ? movePaths(text, this.#recordedRoot, this.#root) : text;
  }

  async #step(turn: Turn, recorded: Reply): Promise<void> {
    const calls = callsOf(recorded.blocks);
    await this.#catchUp(Math.max(recorded.id, ...calls.map(({ id }) => this.#results.get(id)?.id ?? 0)));
    const blocks = portable(recorded.blocks).map((block) =>
      block.type === 'call'
        ? {
            ...block,
            name: findTool(turn.tools, block.name)?.name ?? block.name,
            arguments: this.#here(block.arguments),
          }
        : block,
    );
    const { step, stop } = recorded;
    const reply = turn.record({
      type: 'reply',
      step,
      stop,
      provider: 'script',
      model: 'recorded',
      api: 'script',
      blocks,
      ...NO_TOTALS,
      ms: 0,
    });
    const results = await runCalls(turn, reply);
    await this.#checkpoints.settle();
    for (const result of results) {
      const before = this.#results.get(result.callId);
      if (!before || this.divergence || turn.context.signal.aborted || this.#isCanned(turn, result.callId, result.name))
        continue;
      const now = this.#session.parts.recorder.timeline.all
        .filter(({ callId }) => callId === result.callId)
        .map(({ ref }) => ref);
      const [was, is] = [
        this.#account(before, this.#changes.get(result.callId), before),
        this.#account(result, now, before),
      ];
      if (was === is) continue;
      const call = `${result.name} ${calls.find(({ id }) => id === result.callId)?.arguments}`;
      const sides = [
        [was, before.text],
        [is, movePaths(result.text, this.#root, this.#recordedRoot || this.#root)],
      ].map(([account, text]) => toBytes(`${account}output:\n${text}\n`));
      this.divergence = {
        step: this.steps,
        call: clip(call, 500),
        diff: describeChange('', sides[0] ?? '', sides[1] ?? '').diff,
      };
    }
  }

  #isCanned(turn: Turn, callId: string, name: string): boolean {
    return (
      !LOCAL.test(findTool(turn.tools, name)?.name ?? '') ||
      UNFINISHED.includes(this.#results.get(callId)?.headline ?? 'not run')
    );
  }

  async #intercept(turn: Turn, call: Call): Promise<ToolOutput | undefined> {
    if (!this.#isCanned(turn, call.id, call.name)) return undefined;
    const prompt = this.#entries.find(
      (entry) => call.name === 'agent' && entry.agent === call.id && entry.type === 'user',
    );
    if (prompt?.type === 'user')
      await inOwnShell(turn, () => this.play(subagentTurn(turn, call.id, prompt.text, false), call.id));
    for (const ref of this.#changes.get(call.id) ?? []) this.#apply(ref);
    const { text = 'Not run.', headline = 'not run', isError, todos } = this.#results.get(call.id) ?? {};
    return { text: this.#here(text), headline, isError, todos };
  }

  /** A call's exit status and file changes, as text. `recorded` decides how much of them is known. */
  #account({ exitCode, isError }: Result, refs: string[] = [], recorded: Result): string {
    const { store } = this.#checkpoints;
    const status = recorded.exitCode === undefined ? (isError ? 'failed' : 'succeeded') : `exit ${exitCode ?? 'none'}`;
    const content = (version?: Version) => {
      if (version?.type !== 'file')
        return version?.type === 'link' ? `link to ${version.target}` : (version?.type ?? 'deleted');
      const bytes = store.get(version.ref);
      return `${version.mode & 0o100 ? 'executable' : 'file'}\n${!bytes || bytes.includes(0) ? version.ref.split(':')[0] : bytes}`;
    };
    const changes = this.#native
      ? withoutParents(refs.flatMap((ref) => this.#read<Change[]>(ref)).filter(({ remark }) => !remark))
      : [];
    // Ignored files are logs and caches, which differ from run to run.
    const files = changes
      .filter(
        ({ path, before, after }) =>
          !path.startsWith('/') && isKept(before) && isKept(after) && !ignoresFile(this.#root, path),
      )
      .map(({ path, after }) => `${path}: ${content(after)}\n`);
    return movePaths(`status: ${status}\n${files.sort().join('')}`, this.#root, this.#recordedRoot || this.#root);
  }

  #read<T>(ref: string): T {
    const value = this.#checkpoints.store.getJson<T>(ref);
    if (!value) throw new UsageError(PRUNED);
    return value;
  }

  #apply(ref: string): void {
    this.#change(this.#read<Change[]>(ref));
  }

  #change(changes: Change[]): void {
    const inside = changes.filter(
      ({ path, before, after }) => !path.startsWith('/') && (before ?? after) && isKept(before) && isKept(after),
    );
    const failures = applyChanges(
      this.#checkpoints.store,
      this.#root,
      inside.map(({ path, after }) => ({ path, before: this.#checkpoints.look(path), after })),
    );
    if (failures.some(({ reason }) => reason.includes('store'))) throw new UsageError(PRUNED);
  }

  /** Does to the copy what the user did before the entry with this id. */
  async #catchUp(id: number): Promise<void> {
    const { store } = this.#checkpoints;
    for (let entry = this.#outside[0]; entry && entry.id <= id; entry = this.#outside[0]) {
      this.#outside.shift();
      store.open();
      if (entry.type === 'checkpoint') this.#apply(entry.ref);
      if (entry.type !== 'snapshot') continue;
      const drift = await this.#checkpoints.treeFrom(this.#read<Manifest>(entry.ref)).scan();
      this.#change(drift.map(({ path, before, after }) => ({ path, before: after, after: before })));
      // Ignored folders that have appeared since go too, but for installations, which a replay could not make again.
      for (const { path, before, after } of drift)
        if (!before && after?.type === 'skipped' && after.ignored && !/(^|\/)(node_modules|\.?v?env)$/.test(path))
          rmSync(join(this.#root, path), { recursive: true, force: true });
      const { gitDir } = this.#session.parts.copy ?? {};
      if (entry.git && gitDir && !this.steps) restoreRefs(store, entry.git, gitDir);
    }
  }
}

export async function replay(
  session: Session,
  turn: Turn,
  entries: Entry[],
  fromStep?: number,
): Promise<Answers['replay']> {
  if (session.parts.options.copy !== 'sealed')
    throw new UsageError('A replay needs an agent that works in a sealed copy.');
  const total = entries.filter(({ type, agent }) => type === 'reply' && agent === 'main').length;
  if (!total) throw new UsageError('The recording has no steps.');
  if (fromStep && fromStep > total) throw new UsageError(`The recording has only ${total} steps.`);
  const player = new Replay(session, (await session.safeguards()).checkpoints, entries);
  await player.play(turn, 'main', fromStep);
  if (player.divergence && !entries.some(({ type }) => type === 'snapshot'))
    turn.emit({ type: 'notice', text: "The recording has no snapshot of its files, so it was played on today's." });
  return { steps: player.steps, divergence: player.divergence };
}
