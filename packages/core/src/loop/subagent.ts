import { ContextGauge } from '../context/size.ts';
import { History } from '../journal/fold-history.ts';
import { deriveSummary } from '../lakeview/derive.ts';
import { textOf } from '../protocol/blocks.ts';
import type { ToolOutput } from '../protocol/index.ts';
import { count } from '../text/wording.ts';
import { schemaOf } from '../tools/tool.ts';
import { runTurn, type Turn } from './turn.ts';

const READING = ['read_file', 'list_files', 'ripgrep', 'web_fetch'];
const PARENT_ONLY = ['agent', 'todo', 'task_done'];
const ROLE =
  'You are a subagent. Another agent gave you this job and will see only your last message, so make that a complete report, with file paths. Nobody will answer a question.';

/** A turn in a fresh context, with the parent's gate, budget and shell, and with its tools or fewer. */
export function subagentTurn(parent: Turn, agent: string, prompt: string, readOnly: boolean): Turn {
  const history = new History(parent.history.callIds);
  const { workspace } = parent.context;
  const turn: Turn = {
    ...parent,
    history,
    gauge: new ContextGauge(),
    tools: parent.tools.filter(({ name }) => (readOnly ? READING.includes(name) : !PARENT_ONLY.includes(name))),
    // What the subagent has read, the parent has not.
    context: { ...parent.context, memory: {}, workspace: Object.assign(Object.create(workspace), { seen: new Map() }) },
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
    takeSteering: () => false,
    objection: async () => undefined,
    tally: { steps: 0, denied: parent.tally.denied },
  };
  const { profile = 'default', system, mode } = parent.history;
  turn.record({ type: 'context', profile, system: `${system}\n\n${ROLE}`, tools: turn.tools.map(schemaOf) });
  if (mode === 'read-only') turn.record({ type: 'mode', mode });
  turn.record({ type: 'user', origin: 'prompt', text: prompt });
  return turn;
}

export async function runSubagent(...args: Parameters<typeof subagentTurn>): Promise<ToolOutput> {
  const turn = subagentTurn(...args);
  const { status, text } = await runTurn(turn);
  return { text, headline: status === 'done' ? count(turn.tally.steps, 'step') : status, isError: status !== 'done' };
}
