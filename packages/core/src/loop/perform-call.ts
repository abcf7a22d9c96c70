import { clip } from '../base/wording.ts';
import type { Action } from '../journal/step-summary.ts';
import type { Refusal } from '../policy/refusal.ts';
import { messageOf } from '../protocol/failure.ts';
import type { EventOf, ToolOutput } from '../protocol/index.ts';
import type { ToolContext } from '../tools/tool.ts';
import { pathsIn } from './local-instructions.ts';
import type { Plan, ValidCall } from './plan-call.ts';
import type { Turn } from './turn.ts';

/** A last guard. Each tool cuts its own output more usefully, and sooner. */
const TEXT_LIMIT = 60_000;

type Origin = EventOf<'tool_call'>['origin'];

export function actionOf(plan: Plan): Action {
  const { name } = plan.call;
  if (!plan.tool) return { name, kind: 'other', subject: '' };
  const { tool, input } = plan;
  return { name, kind: tool.kind(input), subject: clip(tool.subject(input), 2000), activity: tool.activity };
}

/** What the model is told of a refusal. A denial also goes into the turn's result. */
function reportRefusal(turn: Turn, { name, subject }: Action, { kind, reason }: Refusal): ToolOutput {
  if (kind === 'mistake' || kind === 'hook')
    return { text: `Not run: ${reason}.`, headline: 'not run', outcome: 'not_run' };
  turn.tally.denied.push({ kind, tool: name, subject, reason });
  const text = `Denied: ${reason}. Do not try another way to the same end; say what you need.`;
  return { text, headline: 'denied', outcome: 'denied' };
}

function contextFor(turn: Turn, callId: string, action: Action): ToolContext {
  return {
    ...turn.context,
    callId,
    earlierCalls: turn.tally.calls,
    delegate: (...job) => turn.delegate(turn, callId, ...job),
    progress: (tail) => turn.emit({ type: 'tool_progress', callId, tail }),
    async require(access) {
      const guard = await turn.guard();
      const refusal = await guard.judge(access, { callId, name: action.name, kind: action.kind, origin: 'model' });
      if (refusal) throw new Error(reportRefusal(turn, action, refusal).text);
    },
  };
}

async function execute(
  turn: Turn,
  { call, tool, input }: ValidCall,
  action: Action,
  origin: Origin,
): Promise<ToolOutput> {
  const { signal } = turn.context;
  if (signal.aborted)
    return { text: 'Not run: the user interrupted the turn.', headline: 'not run', outcome: 'not_run' };
  const context = contextFor(turn, call.id, action);
  try {
    // The user's own command needs no permission.
    if (origin === 'user') return await tool.run(input, context);
    const guard = await turn.guard();
    const output = await guard.run(tool, input, context, (refusal) => reportRefusal(turn, action, refusal));
    if ('refusal' in output) return reportRefusal(turn, action, output.refusal);
    turn.tally.newPaths.push(...pathsIn(tool.access(input, context.settings), context.workspace.root, output.cwd));
    return output;
  } catch (error) {
    if (signal.aborted) return { text: 'Interrupted by the user.', headline: 'interrupted', outcome: 'interrupted' };
    return { text: messageOf(error), headline: 'failed', outcome: 'failed' };
  }
}

/** The one wrapper round every tool: it asks the policy, caps the output and records the call and its result. */
export async function performCall(turn: Turn, plan: Plan, origin: Origin): Promise<EventOf<'tool_result'>> {
  const { call } = plan;
  const action = actionOf(plan);
  const { name, kind, subject, activity } = action;
  turn.record({ type: 'tool_call', callId: call.id, name, subject, kind, activity, origin });
  const started = Date.now();
  const intercepted = await turn.intercept?.(call);
  const output = intercepted ?? (plan.tool ? await execute(turn, plan, action, origin) : plan.output);
  // An error can quote a file too. What the user prints with a command of their own is theirs to show.
  if (plan.tool && origin !== 'user') await (await turn.guard()).redactSecretsIn(output.text, turn.context.signal);
  const { outcome = 'ok', edited, exitCode, job } = output;
  turn.tally.calls.push({ call, outcome, edited, exitCode, job });
  return turn.record({
    type: 'tool_result',
    callId: call.id,
    name,
    ...output,
    text: clip(output.text, TEXT_LIMIT),
    outcome,
    isError: outcome !== 'ok',
    ms: Date.now() - started,
  });
}
