import type { Settings } from '../config/settings.ts';
import { callsOf } from '../protocol/blocks.ts';
import type { Entry, EventOf } from '../protocol/index.ts';
import { actionOf, performCall } from './perform-call.ts';
import { type Plan, planCall } from './plan-call.ts';
import type { Turn } from './turn.ts';

/** The most calls that run at once. */
const TOGETHER = 10;
const SENT_BACK = 'Not yet: another call in this reply failed. Look at its result first.';

/** What came of a reply's calls. */
export interface StepResults {
  results: EventOf<'tool_result'>[];
  /** Set if one of them ends the turn. */
  answer?: string;
}

const endsTurn = (plan: Plan) => Boolean(plan.tool?.endsTurnWith);

function onlyReads(plan: Plan, settings: Settings): boolean {
  if (!plan.tool || plan.tool.serial?.(plan.input)) return false;
  return plan.tool.access(plan.input, settings).every(({ kind }) => kind === 'read' || kind === 'host');
}

/** Neighbours that only read share a batch. Every other call has its own. */
function batchesOf(plans: Plan[], settings: Settings): Plan[][] {
  const batches: Plan[][] = [];
  let readers: Plan[] | undefined;
  for (const plan of plans) {
    if (!onlyReads(plan, settings)) {
      readers = undefined;
      batches.push([plan]);
    } else if (readers && readers.length < TOGETHER) {
      readers.push(plan);
    } else {
      readers = [plan];
      batches.push(readers);
    }
  }
  return batches;
}

/** Gives every call of a reply a result. */
export async function runCalls(turn: Turn, reply: Entry & EventOf<'reply'>): Promise<StepResults> {
  const plans = callsOf(reply.blocks).map((call) => planCall(call, reply.stop, turn.tools));
  const working = plans.filter((plan) => !endsTurn(plan));
  const ending = plans.filter(endsTurn);
  turn.summarize(reply, [...working, ...ending].map(actionOf));

  const results: StepResults['results'] = [];
  for (const batch of batchesOf(working, turn.context.settings)) {
    results.push(...(await Promise.all(batch.map((plan) => performCall(turn, plan, 'model')))));
  }

  // A call that ends the turn stands for the work of the whole reply, wherever in it the model put the call.
  let answer: string | undefined;
  for (const plan of ending) {
    const sentBack: Plan = { call: plan.call, output: { text: SENT_BACK, headline: 'sent back', outcome: 'not_run' } };
    const allWentWell = results.every(({ outcome }) => outcome === 'ok');
    const result = await performCall(turn, allWentWell ? plan : sentBack, 'model');
    if (plan.tool && result.outcome === 'ok') answer = plan.tool.endsTurnWith?.(plan.input);
    results.push(result);
  }
  return { results, answer };
}
