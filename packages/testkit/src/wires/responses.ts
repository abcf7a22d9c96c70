import type { Json } from '../script.ts';
import {
  argumentsOf,
  checkArguments,
  namedFrame,
  pieces,
  refuseFields,
  refuseIf,
  sign,
  textIn,
  usageOf,
  type Wire,
} from './wire.ts';

function checkEffort({ model, reasoning }: Json): void {
  const alwaysReasons = /^gpt-6(\.\d-sol|.*-astra)|-pro/.test(model);
  const lacking = [...(/^gpt-(5\.|6)/.test(model) ? ['minimal'] : []), ...(alwaysReasons ? ['none'] : [])];
  refuseIf(
    lacking.includes(reasoning?.effort),
    `Unsupported value for 'reasoning.effort'. Supported values are: 'low', 'medium' and 'high'.`,
  );
}

/** GPT-5.1 to 5.4 reason only if they are given an effort. */
const reasons = ({ model, reasoning }: Json): boolean =>
  reasoning?.effort ? reasoning.effort !== 'none' : !/^gpt-5\.[1-4]/.test(model);

export const responses: Wire = {
  check({ body, issued }) {
    refuseFields(body, ['max_tokens', 'max_completion_tokens', 'messages', 'stop', 'n', 'top_k']);
    if (/^gpt-[5-9]/.test(body.model)) refuseFields(body, ['temperature', 'top_p']);
    if (/^gpt-4/.test(body.model)) refuseFields(body, ['reasoning']);
    checkEffort(body);
    refuseIf(body.reasoning?.effort === null, "Invalid type for 'reasoning.effort'.");
    refuseIf(body.max_output_tokens < 16 || body.max_output_tokens > 128_000, "Invalid 'max_output_tokens'.");
    refuseIf(body.prompt_cache_key?.length > 64, "Invalid 'prompt_cache_key': string too long.");
    for (const tool of body.tools ?? []) {
      refuseIf(!tool.name, "Missing required parameter: 'tools[].name'.");
      refuseIf(
        tool.strict !== false && tool.parameters.additionalProperties !== false,
        `Invalid schema for '${tool.name}'.`,
      );
    }
    const open = new Set<string>();
    const seen = new Set<string>();
    for (const [index, item] of body.input.entries()) {
      if (item.type === 'reasoning') {
        refuseIf(
          !item.encrypted_content,
          `Item with id '${item.id}' not found. Items are not persisted when store is false.`,
        );
        refuseIf(
          item.encrypted_content !== sign(body.model, item.id, item.summary),
          'The encrypted content could not be verified.',
        );
        refuseIf(
          issued.get(body.input[index + 1]?.id) !== item.id,
          `'${item.id}' was provided without its required following item.`,
        );
      } else if (issued.has(item.id)) {
        refuseIf(
          body.input[index - 1]?.id !== issued.get(item.id),
          `'${item.id}' was provided without its required 'reasoning' item.`,
        );
      }
      if (item.type === 'function_call') {
        refuseIf(!item.call_id || item.call_id.length > 64 || seen.has(item.call_id), 'Invalid call_id.');
        checkArguments(item.arguments);
        open.add(item.call_id);
        seen.add(item.call_id);
      }
      if (item.type === 'function_call_output')
        refuseIf(!open.delete(item.call_id), `No tool call found for ${item.call_id}.`);
      if (item.role) refuseIf(!textIn(item.content).trim(), 'Message content must not be empty.');
    }
    refuseIf(open.size, `No tool output found for function call ${[...open]}.`);
  },

  events(reply, { body, serial, issued, service }) {
    const items: [Json, string, string | undefined][] = [];
    const hasReasoning = reply.thinking !== undefined && reasons(body);
    if (hasReasoning) {
      const id = `rs_${serial}`;
      const shown = body.reasoning?.summary ? (reply.thinking ?? '') : '';
      const summary = shown ? [{ type: 'summary_text', text: shown }] : [];
      items.push([
        { type: 'reasoning', id, summary, encrypted_content: sign(body.model, id, summary) },
        'reasoning_summary_text',
        shown,
      ]);
    }
    if (reply.text !== undefined) {
      const content = [{ type: 'output_text', text: reply.text, annotations: [] }];
      const phase = reply.calls?.length ? 'commentary' : 'final_answer';
      items.push([
        { type: 'message', id: `msg_${serial}`, role: 'assistant', status: 'completed', phase, content },
        'output_text',
        reply.text,
      ]);
    }
    for (const [n, call] of (reply.calls ?? []).entries()) {
      const item = {
        type: 'function_call',
        id: `fc_${serial}_${n}`,
        call_id: call.id ?? `call_${serial}_${n}`,
        name: call.name,
      };
      items.push([
        { ...item, arguments: argumentsOf(call), status: 'completed' },
        'function_call_arguments',
        argumentsOf(call),
      ]);
    }
    const output = items.map(([item]) => item);
    if (hasReasoning && output[1]) issued.set(output[1].id, output[0].id);

    const { input, output: output_tokens, cacheRead, cacheWrite } = usageOf(reply);
    const reason = { length: 'max_output_tokens', refusal: 'content_filter' }[reply.stop ?? ''] ?? reply.stop;
    const status = reason ? 'incomplete' : 'completed';
    const input_tokens_details = { cached_tokens: cacheRead, cache_write_tokens: cacheWrite };
    const usage = { input_tokens: input + cacheRead + cacheWrite, output_tokens, input_tokens_details };
    Object.assign(usage, { total_tokens: usage.input_tokens + output_tokens });
    const response = { id: `resp_${serial}`, status, output, usage, incomplete_details: reason && { reason } };
    return {
      content: [
        { type: 'response.created', response: { id: response.id, status: 'in_progress' } },
        ...items.flatMap(([item, kind, text], output_index) => [
          {
            type: 'response.output_item.added',
            output_index,
            item: { type: item.type, id: item.id, ...(item.role && { role: item.role, content: [] }) },
          },
          ...pieces(text).map((delta) => ({ type: `response.${kind}.delta`, item_id: item.id, output_index, delta })),
          {
            type: 'response.output_item.done',
            output_index,
            item: service === 'azure' ? { ...item, encrypted_content: undefined } : item,
          },
        ]),
      ],
      closing: [{ type: `response.${status}`, response }],
    };
  },

  frame: namedFrame,
  ping: namedFrame({ type: 'keepalive' }),
  errorEvent: {
    type: 'response.failed',
    response: { status: 'failed', error: { code: 'server_error', message: 'Overloaded' } },
  },
  toolResults: ({ input }) =>
    input.flatMap((item: Json) => (item.type === 'function_call_output' ? textIn(item.output) : [])),
};
