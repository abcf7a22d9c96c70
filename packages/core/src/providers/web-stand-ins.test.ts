import { modelServer } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { Adaptations } from './adaptations.ts';
import { anthropic } from './anthropic.ts';
import { chat } from './chat.ts';
import { Exchange } from './exchange.ts';
import { RequestWriter } from './request-writer.ts';
import { responses } from './responses.ts';
import { Headers as StandIn } from './web-stand-ins.ts';

function outcomeOf(use, Kind) {
  try {
    return use(Kind);
  } catch (error) {
    return error.name;
  }
}

function afterChanges(Kind) {
  const headers = new Kind({ Zed: '1', 'X-Two': 'a', Gone: 'x' });
  headers.append('x-two', ' b\t');
  headers.set('ZED', 2);
  headers.delete('gone');
  return headers;
}

test.each([
  ['lists its entries', (Kind) => [...afterChanges(Kind)]],
  ['lists its names and values', (Kind) => [...afterChanges(Kind).keys(), ...afterChanges(Kind).values()]],
  ['is copied', (Kind) => [...new Kind(afterChanges(Kind)).entries()]],
  ['finds a name in any case', (Kind) => [afterChanges(Kind).get('X-TWO'), afterChanges(Kind).has('zEd')]],
  ['answers for a missing name', (Kind) => [new Kind().get('none'), new Kind().has('none')]],
  ['keeps cookies apart', (Kind) => [...new Kind(['a', 'b'].map((value) => ['Set-Cookie', value]))]],
  ['joins cookies', (Kind) => new Kind(['a', 'b'].map((value) => ['Cookie', value])).get('cookie')],
  ['refuses a name with a space', (Kind) => [...new Kind({ 'a b': 'c' })]],
  ['refuses a value with a line break', (Kind) => [...new Kind({ a: 'b\r\nc: d' })]],
  ['refuses a value beyond Latin-1', (Kind) => [...new Kind({ a: '漢' })]],
  ['refuses half a pair', (Kind) => [...new Kind([['a']])]],
  [
    'visits each entry',
    (Kind) => {
      const visited = [];
      afterChanges(Kind).forEach((value, name) => void visited.push([name, value]));
      return visited;
    },
  ],
])('the stand-in for Headers %s as the real one does', (_, use) => {
  expect(outcomeOf(use, StandIn)).toEqual(outcomeOf(use, Headers));
});

/** What Node's own `fetch` adds as a browser would, and the SDKs do not ask for. */
const BROWSER_HEADERS = ['accept-encoding', 'accept-language', 'sec-fetch-mode'];

test.each([
  ['anthropic', anthropic, { type: 'message_stop', note: '漢字' }],
  ['responses', responses, { type: 'response.created', note: '漢字' }],
  ['chat', chat, { choices: [], note: '漢字' }],
])("the %s SDK sends and reads the same through Tarn's fetch as through Node's", async (_, adapter, event) => {
  const reply = { events: [event, event], bytesPerWrite: 7, gzip: true };
  const server = await modelServer([]);
  server.sideScript = () => reply;
  const endpoint = { baseUrl: server.url, apiKey: 'fake', headers: { 'X-Own': 'é' }, model: 'm', maxTokens: 99 };
  const target = { ...endpoint, maxTokensField: 'max_tokens', info: {}, row: {} };
  const request = { system: 's', tools: [], messages: [{ role: 'user', text: '漢' }] };
  const body = new RequestWriter(adapter, new Adaptations()).write(target, request);

  async function exchangeThrough(transport) {
    const events = [];
    for await (const received of await adapter.send(target, transport)) events.push(received);
    const { path, headers, body: sent } = server.sideRequests.at(-1);
    const own = Object.entries(headers).filter(([name]) => !BROWSER_HEADERS.includes(name));
    return { path, headers: Object.fromEntries(own), sent, events };
  }

  const nodesFetch = (url, init) => fetch(url, { ...init, body: Buffer.concat(body) });
  const real = await exchangeThrough({ fetch: nodesFetch, signal: new AbortController().signal });
  expect(real.events).toEqual(reply.events);
  expect(await exchangeThrough(new Exchange(body))).toEqual(real);
});
