import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { bash, call, embed, FAKE_KEY, modelServer, PNG, providerEnv, setup, start, WIRES } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';

const together = (...replies) => ({ calls: replies.flatMap((reply) => reply.calls) });
const ofType = (events, type) => events.filter((event) => event.type === type);
const when = (agent, type, act) => agent.on('event', (event) => event.type === type && act(event));

describe('calls', () => {
  test('only reads run together', async () => {
    const edit = (old_str, new_str) => call('edit_file', { path: 'f', old_str, new_str });
    const read = call('read_file', { path: 'f' });
    const { agent, events, server } = await start([together(read, read, edit('a', 'b'), edit('b', 'c'), read), 'ok'], {
      files: { f: 'a' },
    });
    await agent.prompt('go');
    const order = events.flatMap(({ type }) => ({ tool_call: '(', tool_result: ')' })[type] ?? []);
    expect(order.join('')).toBe('(())()()()');
    expect(server.toolResults).toEqual(['1\ta', '1\ta', 'Edited f (+1 -1).', 'Edited f (+1 -1).', '1\tc']);
  });

  test.each(WIRES)('broken calls get feedback in place of running, on %s', async (provider) => {
    const write = (args, stop?) => ({ calls: [{ name: 'write_file', arguments: args }], stop });
    const { agent, server, project } = await start(
      [
        write('{"path": "f", "content": "cut he', 'length'),
        write('{"path": "f", "content": "looks whole"}', 'length'),
        write('{"path": "f", "content": "cut he'),
        write('{"path": "f", "content": "x"}</tool_call>'),
        write('[1]'),
        write('{"path": 1E592}'),
        write('{"path": "\\ud83d"}'),
        write('{"path": 3}'),
        call('no such.tool'),
        { calls: [{ name: 'List_Files', arguments: '' }] },
        call('list_files', { path: null, glob: null }),
        'ok',
      ],
      { provider },
    );
    expect((await agent.prompt('go')).status).toBe('done');
    const expected = [
      /output limit.*split/s,
      /output limit/,
      /valid JSON.*split/s,
      /valid JSON/,
      /JSON object/,
      /too large/,
      /surrogate/,
      /path must be a string/,
      /no tool.*read_file/,
      /No files/,
      /No files/,
    ];
    expect(server.toolResults).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
    expect(existsSync(project.path('f'))).toBe(false);
  });

  test('an argument that a tool does not have is refused, not dropped', async () => {
    const { agent, server } = await start([
      bash('pwd', { user: 'root' }),
      bash('echo hi', { description: 'greet' }),
      'ok',
    ]);
    await agent.prompt('go');
    expect(server.toolResults).toEqual([expect.stringContaining('bash has no user'), 'hi']);
  });

  test('a file gets the key that a call holds, never the marker', async () => {
    const write = (path, content) => call('write_file', { path, content });
    const { agent, project } = await start([write('a', FAKE_KEY), write('b', '[key hidden by Tarn]'), 'ok']);
    await agent.prompt('go');
    expect([project.read('a'), existsSync(project.path('b'))]).toEqual([FAKE_KEY, false]);
  });

  test('a call written as prose is corrected, unlike prose about one', async () => {
    const answer = 'Servers parse `<tool_call>{"name": "bash"}` for you.';
    const { agent, events } = await start([
      '<tool_call>\n{"name": "bash", "arguments": {}}',
      '{"name": "bash", "arguments": {}}',
      answer,
    ]);
    expect((await agent.prompt('go')).text).toBe(answer);
    expect(ofType(events, 'user').map(({ origin }) => origin)).toEqual(['prompt', 'tarn', 'tarn']);
  });

  test.each(WIRES)('nothing blank or ill-formed is ever sent, on %s', async (provider) => {
    const { agent, server } = await start(
      [
        {},
        ' \n',
        { thinking: 'only this' },
        { text: '\n', ...bash('true') },
        call('read_file', { path: 'f' }),
        'half \ud83d',
        'ok',
      ],
      { provider, files: { f: `${'x'.repeat(1999)}😀` } },
    );
    expect((await agent.prompt('half \udc00')).text).toBe('half \ufffd');
    expect((await agent.prompt('again')).status).toBe('done');
    expect(server.toolResults[0]).toBe('(no output)');
    await expect(agent.prompt(' ')).rejects.toThrow('empty');
  });

  test('keys reach neither commands, the model, the journal nor the host', async () => {
    const { agent, server, project, events } = await start([bash('env; cat notes'), 'ok'], {
      files: { notes: `key=${FAKE_KEY}` },
    });
    await agent.prompt(`my key is ${FAKE_KEY}`);
    expect(server.toolResults[0]).toContain('key=[key hidden by Tarn]');
    expect(server.toolResults[0]).not.toContain('API_KEY');
    expect(JSON.stringify([server.requests.map(({ body }) => body), events, project.journal()])).not.toContain(
      FAKE_KEY,
    );
    expect(statSync(project.journalPaths()[0]).mode & 0o777).toBe(0o600);
  });
});

describe('endings', () => {
  test.each([
    ['one call', 1],
    ['a cycle of three', 3],
  ])('repeating %s is nudged once, then stopped', async (_, period) => {
    const { agent, events } = await start((n) => bash(`echo ${n % period}`));
    expect(await agent.prompt('go')).toMatchObject({
      status: 'limit',
      steps: 6 * period,
      text: expect.stringContaining('repeated'),
    });
    expect(ofType(events, 'user').filter(({ text }) => text.includes('repeating'))).toHaveLength(1);
  });

  test('the same call with new results is no repetition', async () => {
    const { agent } = await start((n) => (n < 8 ? bash('echo >> f; wc -l f') : 'ok'));
    expect(await agent.prompt('go')).toMatchObject({ status: 'done', steps: 9 });
  });

  test('an answer that is cut off or paused comes back whole', async () => {
    const { agent } = await start([{ text: 'one ', stop: 'length' }, { text: 'two ', stop: 'pause_turn' }, 'three']);
    expect((await agent.prompt('go')).text).toBe('one two three');
  });

  test.each(WIRES)('a refusal fails the turn before any call runs, on %s', async (provider) => {
    const { agent, project } = await start([{ ...bash('touch ran'), stop: 'refusal' }, 'ok'], { provider });
    expect(await agent.prompt('go')).toMatchObject({
      status: 'failed',
      text: expect.stringMatching(/refused.*(scripted|content_filter)/),
    });
    expect(existsSync(project.path('ran'))).toBe(false);
    expect((await agent.prompt('something else')).status).toBe('done');
  });

  test('a spending limit stops a run whose cost is not reported', async () => {
    const { agent } = await start(() => ({ ...bash('true'), usage: { input: 0, output: 0 } }), {
      options: { maxCost: 1 },
    });
    expect(await agent.prompt('go')).toMatchObject({ status: 'limit', steps: 1, costUsd: null });
  });

  test('a server that does not stream fails at once', async () => {
    const { agent, server } = await start(() => ({ status: 200, body: { content: [{ type: 'text', text: 'hi' }] } }));
    expect([(await agent.prompt('go')).text, server.requests.length]).toEqual([
      expect.stringContaining('streaming'),
      1,
    ]);
  });

  test('endless empty replies fail', async () => {
    const { agent } = await start(() => ({}));
    expect(await agent.prompt('go')).toMatchObject({ status: 'failed', steps: 4 });
  });

  test('a worker that dies takes the turn down with all its commands', async () => {
    const { agent, project, events } = await start([bash('sleep 99')]);
    const { Worker } = await import('node:worker_threads');
    const post = vi.spyOn(Worker.prototype, 'postMessage');
    const turn = agent.prompt('go');
    await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 5000);
    await post.mock.contexts[0].terminate();
    expect(await turn).toMatchObject({ status: 'failed', steps: 1, text: expect.stringContaining('core stopped') });
    expect(events.at(-1).type).toBe('result');
    expect((await agent.prompt('again')).status).toBe('failed');
    await vi.waitFor(() => expect(project.processes()).toEqual([]), 5000);
  });

  test('a journal that cannot be written fails the turn before anything is sent', async () => {
    const { project, server } = await setup(['ok'], { files: { '../home/.local': 'a file' } });
    const { agent } = await embed(project);
    expect(await agent.prompt('go')).toMatchObject({
      status: 'failed',
      text: expect.stringContaining('Cannot write the session'),
    });
    expect(server.requests).toEqual([]);
  });
});

describe('interrupting and steering', () => {
  test('each call gets a result without running further', async () => {
    const { agent, project, server } = await start([
      together(bash('sleep 99'), bash('touch a'), bash('touch b')),
      'ok',
    ]);
    const turn = agent.prompt('go');
    await vi.waitFor(() => expect(project.processes()).toContain('sleep 99'), 5000);
    await agent.interrupt();
    expect((await turn).status).toBe('interrupted');
    await agent.prompt('next');
    expect(server.toolResults).toEqual(
      [/Interrupted/, /Not run/, /Not run/].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(existsSync(project.path('a')) || existsSync(project.path('b'))).toBe(false);
  });

  test.each(WIRES)('what was said is kept without unfinished reasoning, on %s', async (provider) => {
    const { agent, server } = await start(
      [{ thinking: 'musing', text: 'So far', ...bash('x'), fault: 'stall' }, 'ok'],
      { provider },
    );
    when(agent, 'text_delta', ({ text }) => text === 'So far' && agent.interrupt());
    expect((await agent.prompt('go')).status).toBe('interrupted');
    await agent.prompt('next');
    const { tools: _, system: __, ...sent } = server.requests[1].body;
    expect(JSON.stringify(sent)).toContain('So far');
    expect(JSON.stringify(sent)).not.toContain('musing');
  });

  test.each(WIRES)('history stays valid after an interruption at any event, on %s', async (provider) => {
    const step = (n) => ({
      thinking: 'hm',
      text: 'Looking at it now, closely.',
      overMs: 6,
      ...together(call('list_files'), bash(`echo ${n}`)),
    });
    let [countdown, left, failed] = [-1, 0, false];
    const script = (n) => {
      failed = !failed && n % 5 === 0;
      if (failed) return { status: 529, headers: { 'retry-after-ms': '5' } };
      return left-- > 0 ? step(n) : 'ok';
    };
    const { agent, server, events } = await start(script, { provider });
    let steer = false;
    agent.on('event', () => {
      if (countdown === 1 && steer) agent.steer('also this');
      if (countdown-- === 0) agent.interrupt();
    });
    const statuses = new Set();
    const property = fc.asyncProperty(fc.nat(24), fc.boolean(), async (at, steered) => {
      [countdown, left, steer] = [at, 2, steered];
      statuses.add((await agent.prompt('go')).status);
      expect(server.refusals).toEqual([]);
    });
    await fc.assert(property, { seed: 3, numRuns: 40 });
    [countdown, left] = [-1, 0];
    statuses.add((await agent.prompt('last')).status);
    expect([...statuses].sort()).toEqual(['done', 'interrupted']);
    expect(ofType(events, 'tool_result')).toHaveLength(
      ofType(events, 'reply').flatMap(({ blocks }) => ofType(blocks, 'call')).length,
    );
  });

  test('a message sent mid-turn joins the next step, even after what would have been the last', async () => {
    const taken = [];
    const { agent, server } = await start(async (n) => {
      if (n < 2) taken.push(agent.steer(`steer ${n}`));
      await agent.send({ type: 'approve', callId: 'none', allow: false }); // a round trip, so that the steer has arrived
      return [bash('echo hi'), 'first answer', 'second answer'][n];
    });
    expect((await agent.prompt('go')).text).toBe('second answer');
    expect(server.requests.slice(1).map(({ body }) => body.messages.at(-1).content[0].text)).toEqual([
      'steer 0',
      'steer 1',
    ]);
    expect([...(await Promise.all(taken)), await agent.steer('too late')]).toEqual([true, true, false]);
  });
});

describe('withdrawing refused content', () => {
  test.each(WIRES)('the session goes on with a note in place of a rejected image, on %s', async (provider) => {
    const refusal = { status: 400, error: { message: 'Could not process image' } };
    const script = [{ thinking: 'hm', ...call('read_file', { path: 'x.png' }) }, refusal, 'ok', 'fine'];
    const { agent, server } = await start(script, { provider, files: { 'x.png': PNG } });
    expect((await agent.prompt('go')).status).toBe('done');
    await agent.prompt('more');
    expect(server.requests.map(({ body }) => JSON.stringify(body).includes(PNG.toString('base64')))).toEqual([
      false,
      true,
      false,
      false,
    ]);
    expect(server.toolResults[0]).toContain('the provider rejected it');
  });

  test('reasoning that the provider no longer accepts is left out, once', async () => {
    const refusal = { status: 400, error: { message: 'thinking is bound to a different conversation' } };
    const { agent, server } = await start([{ thinking: 'hm', ...bash('true') }, refusal, refusal]);
    expect((await agent.prompt('go')).status).toBe('failed');
    expect(server.requests.map(({ body }) => body.messages[1]?.content.length)).toEqual([undefined, 2, 1]);
  });
});

describe('the journal', () => {
  test('holds the prompt, the schemas and the raw blocks in one chain', async () => {
    const { agent, project, server } = await start([{ thinking: 'hm', ...bash('true') }, 'ok']);
    expect(project.journalPaths()).toEqual([]);
    await agent.prompt('go');
    const entries = project.journal();
    expect(entries.map(({ type }) => type).join(' ')).toBe(
      'session context user reply summary tool_call tool_result reply summary result',
    );
    expect(entries.map(({ id, parent, agent }) => [id, parent, agent])).toEqual(
      entries.map((_, i) => [i + 1, i || null, 'main']),
    );
    const { system, tools, messages } = server.requests[1].body;
    expect(entries[0].version).toBe(2);
    expect([entries[1].system, entries[1].tools[0].parameters]).toEqual([system[0].text, tools[0].input_schema]);
    expect(entries[3].blocks[0].raw.signature).toBe(messages[1].content[0].signature);
  });

  test.each([...WIRES, 'azure', 'google', 'openrouter', 'groq'])(
    'reasoning returns unchanged, also after a resume, on %s',
    async (provider) => {
      const thoughtful = (n) => ({
        thinking: `a thought that is longer than one piece, ${n}`,
        ...together(bash(`echo ${n}`), call('list_files')),
      });
      const { agent, project, server } = await start(
        [thoughtful(1), { thinking: '', text: 'one' }, thoughtful(2), 'two'],
        { provider },
      );
      await agent.prompt('go');
      await agent.close();
      project.write({ 'new-file': '' });
      expect((await (await embed(project, { resume: true })).agent.prompt('more')).text).toBe('two');
      const bodies = server.requests.map(({ body }) => JSON.stringify(body));
      for (const [n, body] of bodies.slice(1).entries()) expect(body.startsWith(bodies[n].slice(0, -2))).toBe(true);
      if (provider !== 'groq') expect(bodies[3]).toMatch(/a thought that|thought_signature":"(?!skip)/);
    },
  );

  test('a conversation moves through every wire format', async () => {
    const calls = [{ name: 'list_files' }, { name: 'list_files', id: `odd.id:${'x'.repeat(60)}` }];
    const script = [{ thinking: 'musing', calls }, 'ok'];
    const { project } = await setup([]);
    let resume: true | undefined;
    for (const provider of ['anthropic', 'openai', 'google', 'deepseek', 'anthropic']) {
      const server = await modelServer(script, { service: provider });
      // Each server knows only the reasoning that it issued itself.
      const model = resume && provider === 'anthropic' ? 'claude-opus-5-6' : undefined;
      const { agent } = await embed(project, {
        provider,
        model,
        resume,
        env: { ...project.env, ...providerEnv(provider, server.url) },
      });
      expect((await agent.prompt('go')).status).toBe('done');
      expect(JSON.stringify(server.requests[0].body)).not.toContain('musing');
      await agent.close();
      resume = true;
    }
  });

  test('reasoning goes with the blank item that followed it', async () => {
    const { agent, server } = await start([{ thinking: 'hm', text: '\n', ...bash('true') }, 'ok'], {
      provider: 'openai',
    });
    await agent.prompt('go');
    expect(server.requests[1].body.input.slice(1).map(({ type, id }) => id ?? type)).toEqual([
      'function_call',
      'function_call_output',
    ]);
  });

  test('two processes cannot write one session', async () => {
    const { agent, project } = await start(['ok', 'ok']);
    await agent.prompt('go');
    expect(await project.run(['-c', '-p', 'more'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('open in another'),
    });
    await agent.close();
    expect((await project.run(['-c', '-p', 'more'])).code).toBe(0);
  });

  test('a damaged file resumes from its last whole entry', async () => {
    const { agent, project, server } = await start([bash('echo "a\u2028b"'), 'ok', 'resumed']);
    await agent.prompt('go');
    await agent.close();
    const [path] = project.journalPaths();
    writeFileSync(path, `${readFileSync(path, 'utf8').split('\n').slice(0, 6).join('\n')}\n\0\0\0\n`);
    appendFileSync(path, '{"type":"tool_res');
    const resumed = (await embed(project, { resume: agent.info.sessionId })).agent;
    expect(resumed.info.warnings.join()).toContain('7, 8');
    await resumed.prompt('more');
    expect(server.toolResults).toEqual([expect.stringContaining('outcome is unknown')]);
    expect(JSON.parse(readFileSync(path, 'utf8').split('\n')[8])).toMatchObject({
      type: 'tool_result',
      id: 7,
      parent: 6,
    });
  });
});
