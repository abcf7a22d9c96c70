import { parseArguments } from '../protocol/blocks.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Call, Outcome, Stop, ToolOutput } from '../protocol/index.ts';
import { findTool } from '../tools/profiles.ts';
import type { Fields, Tool } from '../tools/tool.ts';
import { checkArguments } from './check-arguments.ts';
import type { Turn } from './turn.ts';

const SPLIT = 'If the content is long, split it: write a short file first, then add to it in further calls.';
const ECHOED_CHARS = 400;

export interface ValidCall {
  call: Call;
  tool: Tool;
  input: Fields;
}

interface RefusedCall {
  call: Call;
  tool?: undefined;
  output: ToolOutput;
  /** Set if it would have edited a file. */
  meantToEdit?: boolean;
}

/** A call that is ready to run, or one that already has its answer. */
export type Plan = ValidCall | RefusedCall;

export function refuse(call: Call, outcome: Outcome, headline: string, why: string): RefusedCall {
  return { call, output: { text: `Not run: ${why}`, headline, outcome } };
}

function readArguments(call: Call): Fields {
  try {
    return parseArguments(call);
  } catch (error) {
    const sent = call.arguments.length > ECHOED_CHARS ? `…${call.arguments.slice(-ECHOED_CHARS)}` : call.arguments;
    throw new Error(`the arguments must be one valid JSON object (${messageOf(error)}). You sent: ${sent}\n${SPLIT}`);
  }
}

/** Checks a call of a reply that ended with `stop`. Broken arguments are never repaired: a guess could run half a command. */
export function planCall(call: Call, stop: Stop, { tools, history }: Pick<Turn, 'tools' | 'history'>): Plan {
  if (stop === 'length') return refuse(call, 'not_run', 'cut off', `your reply reached the output limit. ${SPLIT}`);
  if (stop === 'refusal') return refuse(call, 'not_run', 'not run', 'the reply was stopped as a refusal.');
  const tool = findTool(tools, call.name);
  if (!tool) {
    const names = history.tools.map(({ name }) => name).join(', ');
    return refuse(call, 'invalid', 'unknown tool', `there is no tool "${call.name}". Use ${names}.`);
  }
  let given: Fields = {};
  try {
    given = readArguments(call);
    return { call, tool, input: checkArguments(tool, given) };
  } catch (error) {
    return { ...refuse(call, 'invalid', 'bad arguments', messageOf(error)), meantToEdit: tool.kind(given) === 'edit' };
  }
}
