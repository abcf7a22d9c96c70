import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { History } from '../journal/fold-history.ts';
import { Adaptations } from './adaptations.ts';
import { anthropic } from './anthropic.ts';
import { chat } from './chat.ts';
import { fitHistory } from './fit-history.ts';
import { RequestWriter } from './request-writer.ts';
import { responses } from './responses.ts';

const IMAGES = [{ mediaType: 'image/png', base64: 'AAAA' }];
const HAPPENINGS = ['prompt', 'answer', 'calls', 'foreign calls', 'withdrawal', 'compaction', 'refusal', 'blindness'];

/** A conversation in which anything can happen between two requests. */
function conversation(api, adapter) {
  const row = { needsReplyAfterTools: true };
  const configured = { provider: 'p', api, model: 'm', maxTokensField: 'max_tokens', info: {}, row };
  const history = new History();
  const adaptations = new Adaptations();
  const writer = new RequestWriter(adapter, adaptations);
  const endpoint = () => adaptations.fitEndpoint(configured);
  const reply = (model, blocks) => history.apply({ type: 'reply', provider: 'p', api, model, blocks });

  function callTwice(model, n) {
    const calls = ['a', 'b'].map((letter) => ({ type: 'call', id: `${letter}:${n}`, name: 't', arguments: '{"é":1}' }));
    reply(model, [{ type: 'reasoning', text: 'hm', raw: { field: 'reasoning' } }, ...calls]);
    for (const { id } of calls)
      history.apply({ type: 'tool_result', callId: id, text: '漢'.repeat(200), images: IMAGES });
  }
  const sent = () => {
    const pieces = writer.write(endpoint(), { system: 's', tools: [], messages: history.messages });
    return JSON.parse(Buffer.concat(pieces).toString());
  };
  const happen = {
    prompt: () => history.apply({ type: 'user', origin: 'prompt', text: 'again' }),
    answer: (n) => reply('m', [{ type: 'text', text: `answer "${n}"`, phase: 'final_answer' }]),
    calls: (n) => callTwice('m', n),
    'foreign calls': (n) => callTwice('other', n),
    withdrawal: () => history.apply({ type: 'withdrawal', content: 'images' }),
    compaction: () => history.apply({ type: 'compaction', keep: 2, limit: 100 }),
    refusal(n) {
      const facts = n % 2 ? { blames: ['call_ids'] } : { fields: ['reasoning', 'phase'] };
      adaptations.learn(facts, { endpoint: endpoint(), body: sent(), optionalFields: adapter.optionalFields });
    },
    blindness: () => adaptations.report({ vision: false }),
  };
  function encodedWhole() {
    const body = adapter.body(endpoint(), { system: 's', tools: [] });
    const items = adapter.encode(fitHistory(endpoint(), history.messages, new Map()), endpoint());
    const list = [...(body[adapter.historyField] ?? []), ...items];
    return JSON.parse(JSON.stringify(adaptations.fitBody({ ...body, [adapter.historyField]: list })));
  }
  return { happen, sent, encodedWhole };
}

test.each(Object.entries({ anthropic, responses, chat }))(
  'on %s, a request that reuses earlier bytes says the same as one that is encoded whole',
  (api, adapter) => {
    const courses = fc.array(fc.constantFrom(...HAPPENINGS), { minLength: 12 });
    const holds = fc.property(courses, (course) => {
      const { happen, sent, encodedWhole } = conversation(api, adapter);
      for (const [n, happening] of course.entries()) {
        happen[happening](n);
        expect(sent()).toEqual(encodedWhole());
      }
    });
    fc.assert(holds, { numRuns: 40 });
  },
);
