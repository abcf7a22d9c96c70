import { setup, start, WIRES } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ReactReader } from './react-reader.ts';

const options = { toolFormat: 'react', profile: 'research' };
const act = (name, input) => `Thought: I need ${name}.\nAction: ${name}\nAction Input: ${JSON.stringify(input)}`;
const sum = act('calculator', { expression: '6 * 7' });
const answer = (text) => `Thought: I know it.\nFinal Answer: ${text}`;
const turns = ({ body }) => body.messages ?? body.input;
const last = (server) => JSON.stringify(turns(server.requests.at(-1)).at(-1));
const joined = (events, type) => events.flatMap((event) => (event.type === type ? event.text : [])).join('');

test.each(WIRES)('%s is driven through text, and each request extends the last', async (provider) => {
  const script = [
    { thinking: 'Privately. ', text: sum },
    'No labels.',
    act('calculator', { expression: '1/0' }),
    answer('42'),
  ];
  const { agent, server, events, project } = await start(script, { provider, options });
  expect(await agent.prompt('6 times 7?')).toMatchObject({ status: 'done', text: '42', steps: 4 });

  for (const [i, request] of server.requests.entries()) {
    const { messages, input, tools, ...fixed } = request.body;
    const before = server.requests[i - 1] ?? request;
    expect(tools ?? []).toEqual([]);
    expect(before.body).toMatchObject(fixed);
    expect(JSON.stringify(turns(request).slice(0, turns(before).length))).toBe(JSON.stringify(turns(before)));
  }
  const sent = JSON.stringify(server.requests[3].body);
  for (const part of [
    'a researcher',
    'web_search: ',
    JSON.stringify('Action: calculator\nAction Input: {"expression":"..."}').slice(1, -1),
    JSON.stringify(sum),
    'Observation: 42',
    'Observation: [error] Division',
  ])
    expect(sent).toContain(part);
  expect(sent).not.toContain('Privately');
  expect(joined(events, 'text_delta')).toBe('42');
  expect(joined(events, 'reasoning_delta')).toMatch(/^Privately. I need calculator.\n.*I know it.\n$/s);
  expect(
    project
      .journal()
      .find(({ type }) => type === 'reply')
      .blocks.slice(-2),
  ).toEqual([
    { type: 'reasoning', text: 'I need calculator.' },
    { type: 'call', id: 'call_1', name: 'calculator', arguments: '{"expression":"6 * 7"}' },
  ]);
});

test.each([
  [`${sum}\nObservation: 41\nThought: so\nFinal Answer: 41`, undefined, true],
  [`${sum}\nFinal Answer: 41`, undefined, true],
  [`${sum}\nObservation: 41 41`, 'length', true],
  [`${sum}\nObservation: ${'41 '.repeat(3000)}`, undefined, false],
])('an invented result is discarded (%#)', async (text, stop, priced) => {
  const { agent, server, events } = await start([{ text, stop }, answer('42')], { options });
  const result = await agent.prompt('go');
  expect([result.text, result.costUsd !== null]).toEqual(['42', priced]);
  expect(
    turns(server.requests[1])
      .slice(1)
      .map(({ content }) => content[0].text),
  ).toEqual([sum, 'Observation: 42']);
  expect(joined(events, 'text_delta')).toBe('42');
});

test.each([
  ['It is 42.', 'neither an Action nor a Final Answer'],
  ['Thought: hm\nObservation: 41\nFinal Answer: 41', 'neither an Action nor a Final Answer'],
  ['Action: calculator', 'no Action Input'],
  ['Action: calculator(6*7)\nAction Input: {}', "just a tool's name, one of: calculator, "],
  ['Action: work it out\nAction Input: {"expression": "6*7"}', 'The tool that takes this input is calculator'],
  ['Action: look it up\nAction Input: {"query": "tarn"}', "just a tool's name, one of: calculator, "],
  ['Action: calculator\nAction Input: 6*7', 'one valid JSON object'],
  [act('calculator', { expression: 6 }), 'must be a string'],
  [act('abacus', {}), 'there is no tool'],
])('%j is corrected three times, and then the turn fails', async (text, correction) => {
  const { agent, server } = await start(() => text, { options });
  expect(await agent.prompt('go')).toMatchObject({
    status: 'failed',
    steps: 4,
    text: expect.stringContaining('ReAct'),
  });
  expect(last(server)).toContain(correction);
  expect(JSON.stringify(server.requests[3].body)).not.toContain('Observation: 41');
});

test('an answer that is cut off continues without a label', async () => {
  const { agent } = await start([{ text: answer('One two'), stop: 'length' }, ' three.\nAction: none'], { options });
  expect((await agent.prompt('go')).text).toBe('One two three.\nAction: none');
});

test('the coding tools and the policy serve as they are, and the session can go on natively', async () => {
  const write = (path) =>
    `**Action:** \`write_file\`\r\n**Action Input:**\r\n\`\`\`json\r\n{"path": "${path}",\r\n"content": "Observation: x"}\r\n\`\`\`\r\n`;
  const { project, server } = await setup([write('a.txt') + write('../home/b.txt'), answer('Half done.'), 'Native.']);
  expect((await project.run(['-p', 'go', '--tool-format', 'react'])).code).toBe(4);
  expect(project.read('a.txt')).toBe('Observation: x');
  expect(last(server)).toMatch(/Observation: Created a.txt.*Observation: \[error\] Denied/);
  expect((await project.run(['-c', '-p', 'more', '--tool-format', 'native'])).stdout).toBe('Native.\n');
});

test('a summary is asked for and read as plain text', async () => {
  const { agent, server, project } = await start([sum, answer('42')], { options });
  server.sideScript = () => 'Plain notes.';
  await agent.prompt('go');
  await agent.send({ type: 'compact' });
  expect(JSON.stringify(server.sideRequests.map(({ body }) => body.system))).toMatch(/^(?!.*Action Input).*hand-over/);
  expect(project.journal().find(({ type }) => type === 'compaction').summary).toBe('Plain notes.');
});

test('an interrupt runs no half-written action', async () => {
  const { agent, events } = await start([{ text: sum, fault: 'stall' }], { options });
  agent.on('event', ({ type }) => type === 'reasoning_delta' && agent.send({ type: 'interrupt' }));
  expect((await agent.prompt('go')).status).toBe('interrupted');
  expect(events.filter(({ type }) => type === 'tool_call')).toEqual([]);
});

test('labels that are rehearsed in think tags do not count', () => {
  const read = new ReactReader(false).push('<think>\nAction: x\nmaybe not</think>Final Answer: no').flush();
  expect([read.actions, read.answer]).toEqual([[], 'no']);
});

test('how a reply is cut into pieces changes nothing', () => {
  const words = ['Thought:', 'Action:', '**Action Input:**', 'Observation:', 'Final Answer:', '<think>', '</think>'];
  const text = fc.array(fc.constantFrom(...words, '\n', '\n', '\r\n', ' ', 'a rather long run of words'), {
    size: 'medium',
  });
  const read = (pieces, continuing) => {
    const shown = { text: '', reasoning: '' };
    const reader = new ReactReader(continuing, (kind, piece) => (shown[kind] += piece));
    for (const piece of pieces) reader.push(piece);
    return { ...reader.flush(), shown };
  };
  fc.assert(
    fc.property(text, fc.boolean(), (parts, continuing) => {
      expect(read([...parts.join('')], continuing)).toEqual(read([parts.join('')], continuing));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('what is rehearsed before a lone </think> is not done, and neither is an Action after the answer', async () => {
  const script = [
    `Maybe:\n${sum}\nThought: no.${' Really.'.repeat(400)}\n</think>\n${answer('41')}\n${sum}`,
    `${sum}\n</think>\n${answer('42')}`,
  ];
  const { agent, events } = await start(script, { options });
  expect(await agent.prompt('go')).toMatchObject({ text: '42', steps: 2 });
  expect(events.filter(({ type }) => type === 'tool_call')).toEqual([]);
});
