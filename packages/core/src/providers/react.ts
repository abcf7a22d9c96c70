import { callsOf, textOf } from '../protocol/blocks.ts';
import type { Block, ToolSchema } from '../protocol/index.ts';
import { type Model, type ModelRequest, type OnDelta, REACT_API, type Reply } from './model.ts';
import { adviceOnName } from './react-names.ts';
import { ReactReader } from './react-reader.ts';
import { reactRequest } from './react-request.ts';

/** Hanging up loses the reply's token counts, so a short invention is sat through. */
const INVENTED_LIMIT = 2000;

const unfenced = (input: string) =>
  input
    .trim()
    .replace(/^(```\w*|`)|`{1,3}$/g, '')
    .trim();

/** Some chat templates write the opening `<think>` themselves. What stands before the closing one is then no reply yet. */
const withoutRehearsal = (text: string) =>
  /^\s*<think>/.test(text) ? text : text.replace(/^.*?(^|\n)[ \t]*<\/think>/s, '');

function faultOf({ actions, answer }: ReactReader, tools: ToolSchema[]): string | undefined {
  if (/^Action:.*\n+Action Input:/m.test(answer?.replace(/```.*```/s, '') ?? ''))
    return 'It has an Action after its Final Answer.';
  if (!actions.length) return answer === undefined ? 'It has neither an Action nor a Final Answer.' : undefined;
  const misnamed = actions.find(({ name }) => !/^`?[\w.-]+`?$/.test(name.trim()));
  if (misnamed) return adviceOnName(unfenced(misnamed.input ?? ''), tools);
  return actions.some(({ input }) => input === undefined) ? 'An Action has no Action Input.' : undefined;
}

/** Gives the loop the blocks that a model with tool calling would have sent. */
function decode(reply: Reply, continuing: boolean, tools: ToolSchema[]): Reply {
  const written = withoutRehearsal(textOf(reply.blocks));
  if (reply.stop === 'refusal' || !written.trim() || callsOf(reply.blocks).length) return reply;
  const read = new ReactReader(continuing).push(written).flush();
  const stop = read.inventedChars && reply.stop === 'length' ? 'end' : reply.stop;
  const blocks: Block[] = reply.blocks.filter(({ type }) => type === 'reasoning');
  const malformed = faultOf(read, tools);
  if (malformed && stop === 'end') {
    const text = written.replace(/^[ \t*]*Observation\**:.*/ms, '');
    return { ...reply, stop, blocks: [...blocks, { type: 'text', text: text.trim(), raw: { malformed } }] };
  }
  if (read.thought) blocks.push({ type: 'reasoning', text: read.thought.trim() });
  if (read.answer && stop === 'length') blocks.push({ type: 'text', text: read.answer, raw: { cut: true } });
  else if (read.answer) blocks.push({ type: 'text', text: read.answer.trimEnd() });
  for (const { name, input = '' } of stop === 'interrupted' ? [] : read.actions)
    blocks.push({ type: 'call', id: '', name: unfenced(name), arguments: unfenced(input) });
  return { ...reply, stop, blocks };
}

async function ask(model: Model, request: ModelRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply> {
  const previous = request.messages.at(-2);
  const continuing = previous?.role === 'assistant' && previous.blocks.some(({ raw }) => raw?.cut);
  const live = new ReactReader(continuing, onDelta);
  const line = new AbortController();
  const hangUp = () => line.abort();
  const listen: OnDelta = (kind, text, chars) => {
    if (kind !== 'text') onDelta(kind, text, chars);
    else if (live.push(text).inventedChars > INVENTED_LIMIT && live.observed) hangUp();
  };
  signal.addEventListener('abort', hangUp);
  if (signal.aborted) hangUp();
  try {
    const reply = await model.ask(reactRequest(request), listen, line.signal);
    live.flush();
    const hungUp = reply.stop === 'interrupted' && !signal.aborted;
    return decode(hungUp ? { ...reply, stop: 'end', costUsd: null } : reply, continuing, request.tools);
  } finally {
    signal.removeEventListener('abort', hangUp);
  }
}

/** Drives any model through Thought, Action and Observation text. */
export const reactModel = (model: Model): Model => ({
  ...model,
  // A name of its own keeps these replies' private blocks from a later native request.
  api: REACT_API,
  ask: (request, ...rest) => (request.tools.length ? ask(model, request, ...rest) : model.ask(request, ...rest)),
});
