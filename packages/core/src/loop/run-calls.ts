import * as z from 'zod';
import { clip } from '../base/wording.ts';
import { callsOf, parseArguments } from '../protocol/blocks.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Call, Entry, EventOf, Stop, ToolOutput } from '../protocol/index.ts';
import { bash } from '../tools/bash.ts';
import { findTool } from '../tools/profiles.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import type { Turn } from './turn.ts';

/** A last guard. Each tool cuts its own output more usefully, and sooner. */
const TEXT_LIMIT = 60_000;
const TOGETHER = 10;
const SPLIT = 'If the content is long, split it: write a short file first, then add to it in further calls.';

type Plan = { call: Call } & (
  | { tool: Tool; input: Record<string, unknown>; trusted?: boolean }
  | { tool?: undefined; output: ToolOutput }
);

const failure = (headline: string, text: string): ToolOutput => ({ text, headline, isError: true });

const subjectOf = (planned: Plan) => (planned.tool ? clip(planned.tool.subject(planned.input), 2000) : '');

/** Checks a call. Broken arguments are never repaired: a guess could run half a command. */
function plan(call: Call, stop: Stop, tools: Tool[]): Plan {
  const refuse = (headline: string, why: string) => ({ call, output: failure(headline, `Not run: ${why}`) });
  if (stop === 'length') return refuse('cut off', `your reply reached the output limit. ${SPLIT}`);
  if (stop === 'refusal') return refuse('not run', 'the reply was stopped as a refusal.');
  const tool = findTool(tools, call.name);
  if (!tool)
    return refuse('unknown tool', `there is no tool "${call.name}". Use ${tools.map(({ name }) => name).join(', ')}.`);
  let given: Record<string, unknown>;
  try {
    given = parseArguments(call);
  } catch (error) {
    const sent = call.arguments.length > 400 ? `…${call.arguments.slice(-400)}` : call.arguments;
    return refuse(
      'bad arguments',
      `the arguments must be one valid JSON object (${messageOf(error)}). You sent: ${sent}\n${SPLIT}`,
    );
  }
  // Models trained on strict schemas write null for what they leave out. It stays where it is a value.
  const takesNull = (name: string) =>
    Object.hasOwn(tool.input.shape, name) && tool.input.shape[name].safeParse(null).success;
  const fields = Object.entries(given).filter(([name, value]) => value !== null || tool.parameters || takesNull(name));
  // Ignoring `workdir` or `new_string` would do something other than what was asked. A description asks for nothing.
  const known = Object.keys(tool.input.shape);
  const unknown = fields.flatMap(([name]) => (known.includes(name) || name === 'description' ? [] : name));
  if (unknown.length && !tool.parameters)
    return refuse('bad arguments', `${tool.name} has no ${unknown.join(' or ')}. It takes: ${known.join(', ')}.`);
  const parsed = tool.input.safeParse(Object.fromEntries(fields));
  return parsed.success
    ? { call, tool, input: parsed.data }
    : refuse('bad arguments', `\n${z.prettifyError(parsed.error)}`);
}

async function execute(turn: Turn, planned: Plan, subject: string): Promise<ToolOutput> {
  if (!planned.tool) return planned.output;
  const { call, tool, input, trusted } = planned;
  const { signal } = turn.context;
  if (signal.aborted) return failure('not run', 'Not run: the user interrupted the turn.');

  const refused = (reason: string, denied: boolean) => {
    if (!denied) return failure('not run', `Not run: ${reason}.`);
    turn.tally.denied.push({ tool: call.name, subject, reason });
    return failure('denied', `Denied: ${reason}. Do not try another way to the same end; say what you need.`);
  };
  const context: ToolContext = {
    ...turn.context,
    callId: call.id,
    delegate: async (prompt, readOnly) => (await import('./subagent.ts')).runSubagent(turn, call.id, prompt, readOnly),
    progress: (tail) => turn.emit({ type: 'tool_progress', callId: call.id, tail }),
    async require(access) {
      const { refusal } = await (await turn.safeguards()).gate.clear(access, { callId: call.id, name: call.name });
      if (refusal) throw new Error(refused(refusal.reason, refusal.denied).text);
    },
  };
  try {
    return await (trusted ? tool.run(input, context) : (await turn.safeguards()).run(tool, input, context, refused));
  } catch (error) {
    return signal.aborted ? failure('interrupted', 'Interrupted by the user.') : failure('failed', messageOf(error));
  }
}

/** The one wrapper round every tool: it asks the policy, caps the output and records the call and its result. */
async function perform(turn: Turn, planned: Plan): Promise<EventOf<'tool_result'>> {
  const { id: callId, name } = planned.call;
  const subject = subjectOf(planned);
  turn.record({ type: 'tool_call', callId, name, subject });
  const started = Date.now();
  const output = (await turn.intercept?.(planned.call)) ?? (await execute(turn, planned, subject));
  const text = clip(output.text, TEXT_LIMIT);
  return turn.record({ type: 'tool_result', callId, name, ...output, text, ms: Date.now() - started });
}

const onlyReads = (planned: Plan, { settings }: Turn['context']) =>
  planned.tool &&
  !(typeof planned.tool.serial === 'function' ? planned.tool.serial(planned.input) : planned.tool.serial) &&
  planned.tool.access(planned.input, settings).every(({ kind }) => kind === 'read' || kind === 'host');

/** Gives every call a result. Neighbours that only read run together; the rest run in order. */
export async function runCalls(turn: Turn, reply: Entry & EventOf<'reply'>): Promise<EventOf<'tool_result'>[]> {
  // `task_done` judges the work of the whole reply, wherever in it the model put the call.
  const last = (call: Call) => Number(call.name === 'task_done');
  const plans = callsOf(reply.blocks)
    .sort((a, b) => last(a) - last(b))
    .map((call) => plan(call, reply.stop, turn.tools));
  turn.summarize(
    reply,
    plans.map((planned) => ({ name: planned.call.name, subject: subjectOf(planned) })),
  );
  const results: EventOf<'tool_result'>[] = [];
  while (plans.length) {
    turn.context.memory.failedBeside = results.some(({ isError }) => isError);
    const readers = plans.findIndex((planned) => !onlyReads(planned, turn.context));
    const batch = plans.splice(0, Math.min(TOGETHER, readers < 0 ? plans.length : readers || 1));
    results.push(...(await Promise.all(batch.map((planned) => perform(turn, planned)))));
  }
  return results;
}

/** The user's own command needs no permission. */
export async function runUserCommand(turn: Turn, command: string): Promise<boolean> {
  const call: Call = { type: 'call', id: `user_${Date.now()}`, name: bash.name, arguments: '' };
  const { text } = await perform(turn, { call, tool: bash, input: { command, timeout: 3600 }, trusted: true });
  turn.record({
    type: 'user',
    origin: 'note',
    text: `The user ran this command:\n${command}\nIts output:\n${text || '(none)'}`,
  });
  return !turn.context.signal.aborted;
}
