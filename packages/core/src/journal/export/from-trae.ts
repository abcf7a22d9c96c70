// Turns a trajectory in Trae's format, whether Trae Agent or Tarn wrote it, into a session's entries.
import * as z from 'zod';
import { oneLine } from '../../base/wording.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { Call, Durable, Entry, EventOf, Outcome, Result, Usage } from '../../protocol/index.ts';
import { TAGS } from '../../protocol/names.ts';
import { addTotals, NO_TOTALS } from '../../protocol/totals.ts';
import { FORMAT_VERSION } from '../format.ts';
import { kindOfRecordedCall } from '../recorded-kinds.ts';
import { type Action, deriveSummary } from '../step-summary.ts';
import {
  INTERRUPTED,
  type Interaction,
  type TraeCall,
  type TraeResult,
  type TraeStep,
  Trajectory,
} from './trae-schema.ts';

const SESSION_ID = 'trae';
const CLOSING_TOOL = 'task_done';
const PROJECT_ROOT = /(?:\[Project root path\]:\s*|^Workspace root: )(\/.*)/m;
const HEADLINES = { ok: 'done', failed: 'failed', not_run: 'not run', unknown: 'outcome unknown' };

/** A step with the request that began it. A subagent's steps have none. */
type Exchange = TraeStep & { interaction?: Interaction };

const callsIn = (step: TraeStep): TraeCall[] => step.llm_response?.tool_calls ?? step.tool_calls ?? [];
const closes = (step: TraeStep): boolean => callsIn(step).some(({ name }) => name === CLOSING_TOOL);

/** Trae always counts reasoning tokens. */
const isTarns = ({ lakeview_summary, interaction }: Exchange): boolean =>
  lakeview_summary !== undefined && (!interaction || interaction.response?.usage?.reasoning_tokens === null);

function exchangesIn({ agent_steps: steps, llm_interactions }: Trajectory): Exchange[] {
  const interactions = llm_interactions.values();
  // A last step with no reply only says why the run ended.
  const taken = steps.filter(
    (step) => step.llm_response || callsIn(step).length || (step.error && step !== steps.at(-1)),
  );
  const exchanges = taken.map((step) => ({
    ...step,
    interaction: step.llm_response ? interactions.next().value : undefined,
  }));
  // Trae writes a step once its calls have ended, so a kill can leave a reply that belongs to none.
  const cutShort = [...interactions].map((interaction) => ({ llm_response: interaction.response, interaction }));
  return [...exchanges, ...cutShort];
}

function usageOf(step: Exchange, provider: string): Usage {
  const usage = step.interaction?.response?.usage ?? step.llm_response?.usage;
  const input = usage?.input_tokens ?? 0;
  const cacheRead = usage?.cache_read_input_tokens ?? 0;
  // Trae passes on each service's own count, and all but Anthropic's include the cached tokens.
  const includesCached = provider !== 'anthropic' && !isTarns(step) && input >= cacheRead;
  return {
    input: includesCached ? input - cacheRead : input,
    output: usage?.output_tokens ?? 0,
    cacheRead,
    cacheWrite: usage?.cache_creation_input_tokens ?? 0,
  };
}

function endsTurn(step: Exchange): boolean {
  const mustClose = step.interaction?.tools_available?.includes(CLOSING_TOOL);
  return step.error === INTERRUPTED || (mustClose ? closes(step) : !callsIn(step).length);
}

/** What the model was told between two steps, other than results. Tarn 0.1.0 did not say from whom each came. */
function messagesBefore(step: Exchange, previous: Exchange): EventOf<'user'>[] {
  const messages = step.interaction?.input_messages?.filter(({ role, content }) => role === 'user' && content) ?? [];
  const prompt = isTarns(step) && endsTurn(previous) ? messages.at(-1) : undefined;
  return messages.map((message) => ({
    type: 'user',
    origin: message.origin ?? (message === prompt ? 'prompt' : 'note'),
    text: message.content ?? '',
  }));
}

function actionOf({ name, arguments: given }: TraeCall): Action {
  const { command, operation, pattern, path, file_path, thought, prompt } = Object(given);
  const subject = oneLine(
    [command, operation, pattern, path, file_path, thought, prompt].filter(Boolean).join(' '),
    2000,
  );
  return { name, subject, kind: kindOfRecordedCall(name, subject) };
}

/** Trae runs none of the calls of a step that closes the task. Any other call without a result never ended. */
function outcomeOf(call: TraeCall, result: TraeResult | undefined, step: TraeStep): Outcome & keyof typeof HEADLINES {
  if (result) return result.success ? 'ok' : 'failed';
  if (!closes(step)) return 'unknown';
  return call.name === CLOSING_TOOL ? 'ok' : 'not_run';
}

/** Undefined if the file does not say that the run ended: it was killed, or is still going. */
function endingOf(file: Trajectory, steps: number): Pick<Result, 'status' | 'text'> | undefined {
  const { error, status } = file.agent_steps.at(-1) ?? {};
  if (file.success) return { status: 'done', text: file.final_result ?? '' };
  const hasFatalError = Boolean(error) && !file.agent_steps.at(-1)?.llm_response;
  if (!file.end_time && !hasFatalError) return undefined;
  const text = [...new Set([error, file.final_result])].filter(Boolean).join('\n');
  const isAtLimit = !error && steps >= (file.max_steps || Number.POSITIVE_INFINITY);
  return { status: status ?? (isAtLimit ? 'limit' : 'failed'), text };
}

class Importer {
  readonly entries: Entry[] = [];
  readonly #file: Trajectory;
  readonly #callIds = new Set<string>();
  #time: number;
  #totals = NO_TOTALS;
  #hasChangedCode = false;

  constructor(file: Trajectory) {
    this.#file = file;
    this.#time = Date.parse(file.start_time) || 0;
  }

  addSession(): void {
    const file = this.#file;
    const opening = file.llm_interactions[0]?.input_messages?.map(({ content }) => content).join('\n') ?? '';
    const cwd = PROJECT_ROOT.exec(opening)?.[1]?.trim() ?? '';
    this.#add({ type: 'session', version: FORMAT_VERSION, sessionId: SESSION_ID, importedFrom: 'trae', cwd });
    const steps = exchangesIn(file);
    this.#addConversation(file.task, steps, 'main');
    const ending = endingOf(file, steps.length);
    this.#advanceTo(file.end_time);
    if (ending)
      this.#add({ type: 'result', ...ending, sessionId: SESSION_ID, steps: steps.length, ...this.#totals, denied: [] });
  }

  /** Gives the entry's id. */
  #add(event: Durable, agent = 'main'): number {
    const { length } = this.entries;
    return this.entries.push({ ...event, id: length + 1, parent: length || null, agent, time: this.#time });
  }

  /** Gives the milliseconds that have passed. */
  #advanceTo(timestamp: string | null | undefined): number {
    const before = this.#time;
    this.#time = Math.max(before, Date.parse(timestamp ?? '') || before);
    return this.#time - before;
  }

  #addConversation(task: string, steps: Exchange[], agent: string): void {
    this.#add({ type: 'user', origin: 'prompt', text: task }, agent);
    for (const [index, step] of steps.entries()) {
      const previous = steps[index - 1];
      const messages = previous ? messagesBefore(step, previous) : [];
      // The wait for the user is not the model's time.
      if (messages.some(({ origin }) => origin === 'prompt')) this.#advanceTo(step.timestamp);
      for (const message of messages) this.#add(message, agent);
      this.#addStep(step, index + 1, agent);
    }
  }

  /** Some servers give every call the same id. */
  #withOwnId({ call_id, name, arguments: given }: TraeCall): Call {
    const id = this.#callIds.has(call_id) ? `${call_id}_${this.#callIds.size}` : call_id;
    this.#callIds.add(id);
    return { type: 'call', id, name, arguments: typeof given === 'string' ? given : JSON.stringify(given ?? {}) };
  }

  #addStep(step: Exchange, number: number, agent: string): void {
    const { content, model, finish_reason, usage } = step.llm_response ?? {};
    const calls = callsIn(step).map((given) => ({ given, call: this.#withOwnId(given), action: actionOf(given) }));
    const provider = step.interaction?.provider ?? this.#file.provider ?? '';
    const spent = { usage: usageOf(step, provider), costUsd: usage?.cost_usd ?? null };
    const isToldElsewhere = step.error === INTERRUPTED || step.tool_results?.some(({ error }) => error === step.error);
    this.#totals = addTotals(this.#totals, spent);
    const reply: EventOf<'reply'> = {
      type: 'reply',
      step: number,
      provider,
      model: model ?? this.#file.model ?? '',
      api: 'trae',
      blocks: [{ type: 'text', text: content ?? '' }, ...calls.map(({ call }) => call)],
      stop: step.error === INTERRUPTED ? 'interrupted' : 'end',
      finishReason: finish_reason ?? undefined,
      reflection: step.reflection || undefined,
      error: (!isToldElsewhere && step.error) || undefined,
      ...spent,
      ms: this.#advanceTo(step.interaction?.timestamp ?? step.timestamp),
    };
    const replyId = this.#add(reply, agent);
    this.#add(
      {
        type: 'summary',
        replyId,
        refined: false,
        ...this.#summaryOf(
          step,
          calls.map(({ action }) => action),
        ),
      },
      agent,
    );

    const results = [...(step.tool_results ?? [])];
    for (const { given, call, action } of calls) {
      this.#add({ type: 'tool_call', callId: call.id, ...action, origin: 'model' }, agent);
      const subagentSteps =
        step.subagent_steps && Object.hasOwn(step.subagent_steps, given.call_id) && step.subagent_steps[given.call_id];
      if (subagentSteps) this.#addConversation(String(Object(given.arguments).prompt ?? ''), subagentSteps, call.id);
      const place = results.findIndex(({ call_id }) => call_id === given.call_id);
      const [result] = place < 0 ? [] : results.splice(place, 1);
      const outcome = outcomeOf(given, result, step);
      const text = [result?.result, result?.error].filter(Boolean).join('\n');
      // A step's calls are timed only together, so the first gets all of it.
      const ms = this.#advanceTo(step.timestamp);
      const facts = { text, headline: HEADLINES[outcome], outcome, isError: outcome !== 'ok', ms };
      this.#add({ type: 'tool_result', callId: call.id, name: call.name, ...facts }, agent);
    }
  }

  /** The file's own words for a step stand in for what its calls did, unless they were derived from those calls. */
  #summaryOf(step: Exchange, actions: Action[]) {
    const derived = deriveSummary(step.llm_response?.content ?? '', actions, this.#hasChangedCode);
    this.#hasChangedCode ||= derived.tags.includes('WRITE_FIX');
    const [tags = '', task, details = ''] = step.lakeview_summary?.split('\n') ?? [];
    if (!task) return derived;
    return { tags: TAGS.filter((tag) => tags.includes(tag)), task, details, refined: task !== derived.task };
  }
}

/** A trajectory as a session's entries. Its `cwd` is empty unless the trajectory names the project's root. */
export function fromTrae(json: unknown): Entry[] {
  const { data, error } = Trajectory.safeParse(json);
  if (!data) {
    const firstProblems = z.prettifyError(new z.ZodError(error.issues.slice(0, 3)));
    throw new UsageError(`This is not a Trae trajectory:\n${firstProblems}`);
  }
  const importer = new Importer(data);
  importer.addSession();
  return importer.entries;
}
