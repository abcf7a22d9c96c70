import * as z from 'zod';
import { parseArguments } from '../protocol/blocks.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Call, Outcome, Stop, ToolOutput } from '../protocol/index.ts';
import { findTool } from '../tools/profiles.ts';
import type { Tool } from '../tools/tool.ts';

const SPLIT = 'If the content is long, split it: write a short file first, then add to it in further calls.';
const ECHOED_CHARS = 400;

export interface ValidCall {
  call: Call;
  tool: Tool;
  input: Record<string, unknown>;
}

/** A call that is ready to run, or one that already has its answer. */
export type Plan = ValidCall | { call: Call; tool?: undefined; output: ToolOutput };

function refuse(call: Call, outcome: Outcome, headline: string, why: string): Plan {
  return { call, output: { text: `Not run: ${why}`, headline, outcome } };
}

/** Models trained on strict schemas write null for what they leave out. A null stays only where it is a value. */
function withoutEmptyFields(given: Record<string, unknown>, { input }: Tool): Record<string, unknown> {
  const takesNull = (name: string) => Object.hasOwn(input.shape, name) && input.shape[name].safeParse(null).success;
  return Object.fromEntries(Object.entries(given).filter(([name, value]) => value !== null || takesNull(name)));
}

function checkFields(call: Call, tool: Tool, given: Record<string, unknown>): Plan {
  // Whoever gave the tool its JSON Schema checks the input too.
  if (tool.parameters) return { call, tool, input: given };
  const fields = withoutEmptyFields(given, tool);
  const known = Object.keys(tool.input.shape);
  // Ignoring `workdir` or `new_string` would do something other than what was asked. A description asks for nothing.
  const unknown = Object.keys(fields).filter((name) => !known.includes(name) && name !== 'description');
  if (unknown.length) {
    const why = `${tool.name} has no ${unknown.join(' or ')}. It takes: ${known.join(', ')}.`;
    return refuse(call, 'invalid', 'bad arguments', why);
  }
  const parsed = tool.input.safeParse(fields);
  if (!parsed.success) return refuse(call, 'invalid', 'bad arguments', `\n${z.prettifyError(parsed.error)}`);
  return { call, tool, input: parsed.data };
}

/** Checks a call of a reply that ended with `stop`. Broken arguments are never repaired: a guess could run half a command. */
export function planCall(call: Call, stop: Stop, tools: Tool[]): Plan {
  if (stop === 'length') return refuse(call, 'not_run', 'cut off', `your reply reached the output limit. ${SPLIT}`);
  if (stop === 'refusal') return refuse(call, 'not_run', 'not run', 'the reply was stopped as a refusal.');
  const tool = findTool(tools, call.name);
  if (!tool) {
    const names = tools.map(({ name }) => name).join(', ');
    return refuse(call, 'invalid', 'unknown tool', `there is no tool "${call.name}". Use ${names}.`);
  }
  let given: Record<string, unknown>;
  try {
    given = parseArguments(call);
  } catch (error) {
    const sent = call.arguments.length > ECHOED_CHARS ? `…${call.arguments.slice(-ECHOED_CHARS)}` : call.arguments;
    const why = `the arguments must be one valid JSON object (${messageOf(error)}). You sent: ${sent}\n${SPLIT}`;
    return refuse(call, 'invalid', 'bad arguments', why);
  }
  return checkFields(call, tool, given);
}
