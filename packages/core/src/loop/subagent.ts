import { count, oneLine } from '../base/wording.ts';
import { History } from '../journal/fold-history.ts';
import { deriveSummary } from '../journal/step-summary.ts';
import { callsOf, textOf } from '../protocol/blocks.ts';
import type { ToolOutput } from '../protocol/index.ts';
import type { Model } from '../providers/model.ts';
import { offeredTo } from '../tools/profiles.ts';
import { type Role, schemaOf, type Tool } from '../tools/tool.ts';
import { SeenFiles } from '../workspace/seen-files.ts';
import { ContextGauge } from './context-gauge.ts';
import { failed, runTurn } from './run-turn.ts';
import type { Turn } from './turn.ts';

const ROLE =
  'You are a subagent. Another agent gave you this job and will see only your last message, so make that a complete report, with file paths. Nobody will answer a question.';

const isForSubagent = ({ subagents }: Tool, readOnly: boolean) =>
  readOnly ? subagents === 'all' : subagents !== 'none';

/** A turn in a fresh context, with the parent's gate, budget and shell, and with its tools or fewer. */
export function subagentTurn(
  parent: Turn,
  agent: string,
  prompt: string,
  readOnly: boolean,
  role?: Role,
  model: Model = parent.model,
): Turn {
  const history = new History(parent.history.callIds);
  let heard = 0;
  const turn: Turn = {
    ...parent,
    model,
    history,
    gauge: new ContextGauge(),
    tools: parent.tools.filter((tool) => isForSubagent(tool, readOnly) && (role?.mayUse(tool) ?? true)),
    // What the subagent has read, the parent has not.
    context: { ...parent.context, seen: new SeenFiles() },
    record(event) {
      const entry = parent.record(event, agent);
      history.apply(entry);
      return entry;
    },
    emit: (event) => (event.type === 'notice' ? parent.emit(event) : undefined),
    summarize: (reply, actions) =>
      turn.record({
        type: 'summary',
        replyId: reply.id,
        refined: false,
        ...deriveSummary(textOf(reply.blocks), actions, false),
      }),
    // It hears what the user says meanwhile, which still reaches the parent afterwards.
    takeSteering() {
      const fresh = turn.waitingMessages();
      heard += fresh.length;
      for (const { text } of fresh)
        turn.record({
          type: 'user',
          origin: 'note',
          text: `The user has just said this. Heed it if it concerns your job:\n${text}`,
        });
      return fresh.length > 0;
    },
    waitingMessages: () => parent.waitingMessages().slice(heard),
    tally: { steps: 0, denied: parent.tally.denied, calls: [], newPaths: [] },
  };
  const { profile = 'default', system, mode } = parent.history;
  const tools = offeredTo(model.model, turn.tools).map(schemaOf);
  turn.record({ type: 'context', profile, system: [system, ROLE, role?.prompt].filter(Boolean).join('\n\n'), tools });
  if (mode === 'read-only') turn.record({ type: 'mode', mode });
  turn.record({ type: 'user', origin: 'prompt', text: prompt });
  return turn;
}

/** A subagent's `cd` and exports end with it, since its parent would not know of them. */
export async function inOwnShell<T>({ context, tools }: Turn, work: () => Promise<T>): Promise<T> {
  const onlyReads = tools.every((tool) => isForSubagent(tool, true));
  if (onlyReads) return work();
  const shell = await context.shell();
  return work().finally(shell.remember());
}

/** In place of the report that it never wrote. */
function progressOf({ history }: Turn): string {
  const calls = history.messages.flatMap((message) => (message.role === 'assistant' ? callsOf(message.blocks) : []));
  const lines = calls.slice(-30).map((call) => `- ${call.name} ${oneLine(call.arguments, 160)}`);
  return lines.length ? `\nIts work is unfinished. The last calls that it made:\n${lines.join('\n')}` : '';
}

export async function runSubagent(
  parent: Turn,
  callId: string,
  prompt: string,
  readOnly: boolean,
  role?: Role,
): Promise<ToolOutput> {
  const model = role && (await parent.modelFor(role));
  const turn = subagentTurn(parent, callId, prompt, readOnly, role, model);
  const { status, text } = await inOwnShell(turn, () => runTurn(turn)).catch(failed);
  return status === 'done'
    ? { text, headline: count(turn.tally.steps, 'step') }
    : { text: text + progressOf(turn), headline: status, outcome: status === 'interrupted' ? 'interrupted' : 'failed' };
}
