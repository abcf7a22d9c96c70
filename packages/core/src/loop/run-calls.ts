import type { Settings } from '../config/settings.ts';
import { callsOf } from '../protocol/blocks.ts';
import type { Entry, EventOf } from '../protocol/index.ts';
import { actionOf, performCall } from './perform-call.ts';
import { type Plan, planCall, refuse } from './plan-call.ts';
import type { Turn } from './turn.ts';

/** The most calls that run at once. */
const TOGETHER = 10;
const SENT_BACK = 'Not yet: another call in this reply failed. Look at its result first.';
const STEERED = 'the user has sent a message. Read it first, and repeat the call if it is still wanted.';
const AFTER_FAILED_EDIT = 'an edit before it in this reply failed, so it would have run on the old code.';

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

/** The call that runs in a plan's place, if the shell is in `cwd`. */
function substituted(plan: Plan, cwd: string): Plan {
  const other = plan.tool?.amountsTo?.(plan.input, cwd);
  return other ? { call: plan.call, ...other } : plan;
}

const isEdit = (plan: Plan) => (plan.tool ? plan.tool.kind(plan.input) === 'edit' : Boolean(plan.meantToEdit));

function runsCommand(plan: Plan, settings: Settings): boolean {
  return plan.tool?.access(plan.input, settings).some(({ kind }) => kind === 'run') ?? false;
}

/** What becomes of a call whose turn has come. */
async function finalPlan(turn: Turn, written: Plan, anEditFailed: boolean): Promise<Plan> {
  if (!written.tool) return written;
  const { shell, settings } = turn.context;
  const plan = written.tool.amountsTo ? substituted(written, (await shell()).cwd) : written;
  // In a replay, the recording says which calls ran.
  if (turn.intercept) return plan;
  if (turn.waitingMessages().length) return refuse(plan.call, 'not_run', 'not run', STEERED);
  if (anEditFailed && runsCommand(plan, settings)) return refuse(plan.call, 'not_run', 'not run', AFTER_FAILED_EDIT);
  return plan;
}

/** Gives every call of a reply a result. */
export async function runCalls(turn: Turn, reply: Entry & EventOf<'reply'>): Promise<StepResults> {
  const plans = callsOf(reply.blocks).map((call) => planCall(call, reply.stop, turn));
  const working = plans.filter((plan) => !endsTurn(plan));
  const ending = plans.filter(endsTurn);
  const actions = [...working, ...ending].map((plan) => actionOf(substituted(plan, '.')));
  turn.summarize(reply, actions);

  const results: StepResults['results'] = [];
  let anEditFailed = false;
  const perform = async (written: Plan) => {
    const plan = await finalPlan(turn, written, anEditFailed);
    const result = await performCall(turn, plan, 'model');
    anEditFailed ||= isEdit(plan) && result.outcome !== 'ok';
    return result;
  };
  for (const batch of batchesOf(working, turn.context.settings)) {
    results.push(...(await Promise.all(batch.map(perform))));
  }

  // A call that ends the turn stands for the work of the whole reply, wherever in it the model put the call.
  let answer: string | undefined;
  for (const plan of ending) {
    const sentBack: Plan = { call: plan.call, output: { text: SENT_BACK, headline: 'sent back', outcome: 'not_run' } };
    const allWentWell = results.every(({ outcome }) => outcome === 'ok');
    const result = await perform(allWentWell ? plan : sentBack);
    if (plan.tool && result.outcome === 'ok') answer = plan.tool.endsTurnWith?.(plan.input);
    results.push(result);
  }
  return { results, answer };
}
