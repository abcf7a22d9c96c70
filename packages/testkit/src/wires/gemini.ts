// Google's own format. Tarn does not speak it: it is for the benchmark against Gemini CLI, and checks nothing.
import type { Json } from '../script.ts';
import { pieces, type Wire } from './wire.ts';

const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };
const candidate = (parts: Json[], finishReason?: string) => ({
  candidates: [{ content: { role: 'model', parts }, finishReason }],
  usageMetadata,
});

export const gemini: Wire = {
  check() {},
  events: ({ text, calls }) => ({
    content: pieces(text).map((piece) => candidate([{ text: piece }])),
    closing: [
      candidate(calls?.map(({ name, input }) => ({ functionCall: { name, args: input } })) ?? [{ text: '' }], 'STOP'),
    ],
  }),
  frame: (event) => `data: ${JSON.stringify(event)}\n\n`,
  ping: ':\n\n',
  errorEvent: { error: { code: 503, message: 'Overloaded' } },
  toolResults: ({ contents }) =>
    contents.flatMap(({ parts }: Json) =>
      parts.flatMap(({ functionResponse }: Json) => JSON.stringify(functionResponse) ?? []),
    ),
};
