// Rewrites a request for a model that gets no tools. It is a pure function of the history, so the prefix stays fixed.
import type { Message } from '../journal/fold-history.ts';
import { callsOf, textOf } from '../protocol/blocks.ts';
import type { Block, ToolSchema } from '../protocol/index.ts';
import type { ModelRequest } from './model.ts';
import { namesOf, requiredParameters } from './react-names.ts';

/** The outline of a call to this tool, since a model copies an example more surely than it follows a description. */
function exampleCall(tool: ToolSchema): string {
  const input = Object.fromEntries(requiredParameters(tool).map((parameter) => [parameter, '...']));
  return `Action: ${tool.name}\nAction Input: ${JSON.stringify(input)}`;
}

function describeFormat(tools: ToolSchema[]): string {
  return `You call tools by writing text. Every reply has one of two forms, with each label at the start of a line.

To use a tool:
Thought: why this is the next step
Action: exactly one of ${namesOf(tools)}
Action Input: one JSON object that fits the tool's schema

Stop there. The result comes in the next message, after "Observation:". Never write an Observation yourself. For independent calls, repeat the Action and Action Input lines.

To answer the user:
Thought: why you are ready
Final Answer: the answer`;
}

const describeTool = (tool: ToolSchema) =>
  `${tool.name}: ${tool.description}\nSchema: ${JSON.stringify(tool.parameters)}\n${exampleCall(tool)}`;

function replyText(blocks: Block[]): string {
  const text = textOf(blocks);
  if (blocks.some(({ raw }) => raw?.malformed)) return text;
  const calls = callsOf(blocks);
  // A provider's own reasoning has `raw`, and stays private.
  const open = blocks.filter(({ raw }) => !raw);
  const thought = [textOf(open, 'reasoning'), calls.length ? text : ''].filter(Boolean).join('\n');
  const actions = calls.map((call) => `Action: ${call.name}\nAction Input: ${call.arguments}`);
  return [thought ? `Thought: ${thought}` : [], calls.length ? actions : `Final Answer: ${text}`].flat().join('\n');
}

export function reactRequest({ sessionId, system, tools, messages }: ModelRequest): ModelRequest {
  const plain: Message[] = [];
  for (const message of messages) {
    if (message.role === 'assistant') {
      plain.push({ ...message, blocks: [{ type: 'text', text: replyText(message.blocks) }] });
      continue;
    }
    const text =
      message.role === 'user' ? message.text : `Observation: ${message.isError ? '[error] ' : ''}${message.text}`;
    const { images = [] } = message;
    const last = plain.at(-1);
    // The chat templates of many local models demand that the roles alternate.
    if (last?.role !== 'user') plain.push({ role: 'user', text, images });
    else Object.assign(last, { text: `${last.text}\n\n${text}`, images: last.images?.concat(images) });
  }
  // The tools come first: unlike the system prompt they are the same in every project, so a server has them cached.
  const sections = ['You have these tools:', ...tools.map(describeTool), system, describeFormat(tools)];
  return { sessionId, system: sections.join('\n\n'), tools: [], messages: plain };
}
