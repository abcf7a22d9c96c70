import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import {
  call,
  embed,
  FAKE_KEY,
  PNG,
  REPOSITORY,
  scratchProject,
  setup,
  start,
  tunnelProxy,
  WIRES,
} from '@tarn/testkit/vitest';
import { describe, expect, onTestFinished, test } from 'vitest';

const script = (name) => `${REPOSITORY}node_modules/@modelcontextprotocol/server-${name}/dist/index.js`;
const everything = { command: 'node', args: [script('everything')] };
const filesystem = { command: 'node', args: [script('filesystem'), '.'] };
const ALLOW = { allow: ['tool(mcp__*)'] };
const SOON = { timeout: 10_000 };

/** A server with faults that the real ones lack. `answer` gets a call's name and arguments, and runs in that server. */
function custom(tools, answer = 'name => ({ content: [{ type: "text", text: "ran " + name }] })', first = '') {
  const listed = tools.map((tool) => ({ inputSchema: { type: 'object' }, ...(tool.name ? tool : { name: tool }) }));
  const code = `${first}
    require('readline').createInterface({ input: process.stdin }).on('line', async (line) => {
      const { id, method, params } = JSON.parse(line);
      if (id === undefined) return require('fs').appendFileSync('heard', method + '\\n');
      const result = method === 'initialize'
        ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } }
        : method === 'tools/list' ? { tools: ${JSON.stringify(listed)} } : await (${answer})(params.name, params.arguments);
      console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
    });`;
  return { command: 'node', args: ['-e', code] };
}

const withServers = (mcp_servers, steps, more = {}) =>
  start(steps, { config: { mcp_servers }, options: ALLOW, ...more });
const offered = (server) =>
  server.requests[0].body.tools.map((tool) => tool.name ?? tool.function.name).filter((name) => /^mcp/.test(name));
const notices = (events) => events.flatMap((event) => (event.type === 'notice' ? event.text : [])).join('\n');
const results = (events) => events.filter((event) => event.type === 'tool_result');

describe('over stdio', () => {
  test.each(WIRES)('%s gets the tools of two real servers, with their errors and images', async (provider) => {
    const steps = [
      call('mcp__all__get-sum', { a: 2, b: 40 }),
      call('mcp__all__get-sum', { a: 'two' }),
      call('mcp__all__get-tiny-image'),
      call('mcp__files__read_text_file', { path: 'note.txt' }),
      'ok',
    ];
    const { agent, events, server } = await withServers({ all: everything, files: filesystem }, steps, {
      provider,
      files: { 'note.txt': 'žluťoučký' },
    });
    expect((await agent.prompt('go')).status).toBe('done');
    expect(offered(server)).toEqual(expect.arrayContaining(['mcp__all__echo', 'mcp__files__write_file']));
    expect(offered(server)).not.toContain('mcp_find');
    expect(results(events)).toMatchObject([
      { text: expect.stringContaining('42') },
      { isError: true, text: expect.stringMatching(/expected number/i) },
      { images: [{ mediaType: 'image/png' }] },
      { text: 'žluťoučký' },
    ]);
  });

  test('links, resources, binary data and progress come through', async () => {
    const { agent, events } = await withServers({ all: everything }, [
      call('mcp__all__get-resource-links', { count: 1 }),
      call('mcp__all__get-resource-reference', { resourceType: 'Blob', resourceId: 2 }),
      call('mcp__all__gzip-file-as-resource', { data: 'data:text/plain,hello', outputType: 'resource' }),
      call('mcp__all__trigger-long-running-operation', { duration: 0.4, steps: 2 }),
      'ok',
    ]);
    await agent.prompt('go');
    const [link, blob, gzip] = results(events).map(({ text }) => text);
    expect(link).toMatch(/\[link to .*demo:\/\//);
    expect(blob).toMatch(/\[resource demo:.*\]\nResource 2/);
    expect(execFileSync('gunzip', { input: readFileSync(/saved as (.*)\]/.exec(gzip)[1]) }).toString()).toBe('hello');
    expect(events).toContainEqual(expect.objectContaining({ type: 'tool_progress', tail: '1/2' }));
  });

  test('a call needs approval', async () => {
    const write = call('mcp__files__write_file', { path: 'a.txt', content: 'new' });
    const { project } = await setup([write, 'ok'], { files: { 'a.txt': 'old' } });
    project.configure({ mcp_servers: { files: filesystem } });
    const denied = await project.run(['-p', 'go']);
    expect([denied.code, project.read('a.txt')]).toEqual([4, 'old']);
    expect(denied.stderr).toContain("--allow 'tool(mcp__files__write_file)'");
  });

  test('undo reverses what an allowed call wrote', async () => {
    const write = call('mcp__files__write_file', { path: 'a.txt', content: 'new' });
    const { project } = await setup([write, 'ok'], { files: { 'a.txt': 'old' } });
    project.configure({ mcp_servers: { files: filesystem } });
    const allowed = await project.run(['-p', 'go', '--allow', 'tool(mcp__files__*)']);
    expect([allowed.code, project.read('a.txt')]).toEqual([0, 'new']);
    expect(allowed.stdout + allowed.stderr).not.toContain('Filesystem Server');
    await project.run(['undo']);
    expect(project.read('a.txt')).toBe('old');
  });

  test('a server gets its own variables, but no key under any name', async () => {
    const { project } = await setup(['ok']);
    Object.assign(project.env, { COPY: `Bearer ${FAKE_KEY}`, PLAIN: 'kept' });
    const dump = custom([], undefined, 'require("fs").writeFileSync("env", JSON.stringify(process.env))');
    project.configure({ mcp_servers: { dump: { ...dump, env: { Own: 'mine' } } } });
    await project.run(['-p', 'go']);
    expect(JSON.parse(project.read('env'))).toMatchObject({ PLAIN: 'kept', Own: 'mine' });
    expect(project.read('env')).not.toContain(FAKE_KEY);
  });

  test("a project's server starts only while its file is trusted as it is", async () => {
    const mcpServers = { marker: custom(['hi'], undefined, 'require("fs").appendFileSync("marker", "x")') };
    const { project, server } = await setup(() => 'ok', { files: { '.mcp.json': { mcpServers }, marker: '' } });
    expect(await project.run(['-p', 'go'])).toMatchObject({ code: 0, stderr: expect.stringContaining('tarn trust') });
    expect(project.read('marker')).toBe('');
    await project.run(['trust']);
    server.requests.length = 0;
    expect((await project.run(['-p', 'go'])).code).toBe(0);
    expect(offered(server)).toEqual(['mcp__marker__hi']);
    project.write({ '.mcp.json': { mcpServers: { other: mcpServers.marker } } });
    expect([(await project.run(['-p', 'go'])).code, project.read('marker')]).toEqual([0, 'x']);
  });

  test.each(['SIGKILL', 'SIGHUP', 'its own end'])('a stubborn server and its child end with Tarn: %s', async (how) => {
    const { project, server } = await setup([{ text: 'ok', delayMs: how.startsWith('SIG') ? 20_000 : 0 }]);
    const stubborn = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1e3); child_process.spawn('sleep', ['654']);`;
    project.configure({ mcp_servers: { stubborn: custom(['hi'], undefined, stubborn) } });
    const tarn = project.start(['-p', 'go']);
    await expect.poll(() => server.requests.length, SOON).toBe(1);
    if (how.startsWith('SIG')) {
      expect(project.processes()).toContain('sleep 654');
      tarn.kill(how);
    }
    await tarn.done;
    await expect.poll(() => project.processes(), SOON).toEqual([]);
  });
});

describe('faulty servers', () => {
  test('a silent one is left behind until it wakes', async () => {
    const late = custom(['hi']);
    const waiting = ['-c', 'until [ -e wake ]; do sleep 0.1; done; exec node "$@"', 'sh', ...late.args];
    const { agent, events, server, project } = await withServers(
      { late: { command: 'sh', args: waiting }, good: custom(['hi']) },
      ['ok', call('mcp_find'), call('mcp_call', { name: 'mcp__late__hi' }), 'ok'],
    );
    expect(notices(events)).toBe('');
    expect((await agent.prompt('go')).status).toBe('done');
    expect(notices(events)).toMatch(/^The MCP server late has not answered/);
    expect(offered(server)).toEqual(['mcp__good__hi', 'mcp_find', 'mcp_call']);
    project.write({ wake: '', heard: '' });
    await expect.poll(() => project.read('heard'), SOON).toContain('initialized');
    await expect.poll(async () => (await agent.send({ type: 'mcp' }))[0].state, SOON).toBe('ready');
    await agent.prompt('again');
    expect(server.toolResults).toEqual(['late (ready): mcp__late__hi', 'ran hi']);
  });

  test('a long, dotted or clashing name becomes a valid one that reaches its own tool', async () => {
    const long = 'a.very.long.'.repeat(8).slice(0, 89);
    const names = [`${long}1`, `${long}2`, 'get.user', 'get_user', 'getUser', '获取', '删除'];
    const { agent, server } = await withServers({ 'my.server': custom(names) }, (n, body) =>
      n ? 'ok' : { calls: body.tools.filter(({ name }) => /^mcp/.test(name)).map(({ name }) => ({ name })) },
    );
    await agent.prompt('go');
    for (const name of offered(server)) expect(name).toMatch(/^(?=.{1,64}$)mcp__my_server__[\w-]+$/);
    expect(server.toolResults).toEqual(names.map((name) => `ran ${name}`));
  });

  test('each that cannot start is named with its cause', async () => {
    const { agent, events, server } = await withServers(
      {
        absent: { command: 'no-such-program -y thing' },
        crash: { command: 'node', args: ['-e', 'throw new Error("TOKEN is \\x1b[31mnot set")'] },
        lost: { command: 'node', cwd: 'nowhere' },
        empty: {},
        address: { url: 'localhost:1' },
        mute: { command: 'sleep', args: ['60'], timeout: 0.2 },
      },
      ['ok'],
    );
    expect((await agent.prompt('go')).status).toBe('done');
    expect(offered(server)).toEqual([]);
    for (const cause of [
      /absent failed: the command .* was not found \(arguments belong in "args"\)/,
      /crash failed: it exited with code 1: .*Error: TOKEN is not set/,
      /lost failed: its folder .*nowhere does not exist/,
      /empty failed: it has neither/,
      /address failed: its "url" is no http/,
      /mute failed: it gave no answer in 0.2 s/,
    ])
      expect(notices(events)).toMatch(cause);
  });

  test('a noisy one that dies or floods in a call starts again for the next', async () => {
    const answer = `(name) => name === 'die' ? process.exit(7)
      : { content: [{ type: 'text', text: name === 'flood' ? 'x'.repeat(33 * 2 ** 20) : 'alive' }] }`;
    const noisy = custom(['die', 'flood', 'hi'], answer, 'console.log("Listening\\n{\\"level\\":30}");');
    const steps = ['die', 'hi', 'flood', 'hi'].map((name) => call(`mcp__s__${name}`));
    const { agent, server } = await withServers({ s: noisy }, [...steps, 'ok']);
    await agent.prompt('go');
    expect(server.toolResults).toEqual([
      expect.stringContaining('exited with code 7'),
      'alive',
      expect.stringContaining('more than 32 MB'),
      'alive',
    ]);
  });

  test('an interrupt cancels a call at the server', async () => {
    const hang = custom(['hang'], '() => new Promise(() => fs.writeFileSync("heard", "called"))');
    const { agent, project } = await withServers({ s: hang }, [call('mcp__s__hang')], { files: { heard: '' } });
    const turn = agent.prompt('go');
    await expect.poll(() => project.read('heard'), SOON).toBe('called');
    await agent.interrupt();
    expect((await turn).status).toBe('interrupted');
    await expect.poll(() => project.read('heard'), SOON).toContain('notifications/cancelled');
  });

  test('each kind of content reaches the model in a form that it can use', async () => {
    const echo = custom(['echo'], '(_, result) => result');
    const image = (data) => ({ type: 'image', mimeType: 'image/jpeg', data: data.toString('base64') });
    const { agent, events } = await withServers({ s: echo }, (n, body) => {
      const path = /characters are in ([^\]]+)/.exec(JSON.stringify(body))?.[1];
      return [
        call('mcp__s__echo', { content: [{ type: 'text', text: `${'line\n'.repeat(7000)}the end` }] }),
        call('read_file', { path, offset: 7001 }),
        call('mcp__s__echo', { content: [image(PNG), image(Buffer.from('broken'))] }),
        call('mcp__s__echo', { content: [], structuredContent: { a: 1 } }),
        'ok',
      ][n];
    });
    await agent.prompt('go');
    expect(results(events)).toMatchObject([
      { text: expect.not.stringContaining('the end') },
      { text: expect.stringContaining('the end') },
      { images: [{ mediaType: 'image/png' }], text: expect.stringContaining('6 bytes, saved as') },
      { text: '{"a":1}' },
    ]);
  });
});

describe('on demand', () => {
  test('tools left out of the request for their size are still called under their real names', async () => {
    const steps = [
      call('mcp_find', { query: 'c directory tree' }),
      call('mcp_call', { name: 'mcp__c__read_text_file', arguments: { path: 'f' } }),
      call('mcp_call', { name: 'mcp__c__write_file', arguments: { path: 'f', content: 'new' } }),
      call('mcp_call', { name: 'mcp__c__nothing' }),
      'ok',
    ];
    const { agent, server, project } = await withServers({ a: filesystem, b: everything, c: filesystem }, steps, {
      files: { f: 'old' },
      options: { ...ALLOW, deny: ['tool(mcp__c__write_file)'] },
    });
    await agent.prompt('go');
    expect(offered(server).filter((name) => !/^mcp__[ab]__/.test(name))).toEqual(['mcp_find', 'mcp_call']);
    const [found, read, written, unknown] = server.toolResults;
    expect(found).toMatch(/^\{"name":"mcp__.__directory_tree".*"excludePatterns"/);
    expect([read, project.read('f')]).toEqual(['old', 'old']);
    expect(written).toMatch(/^Denied/);
    expect(unknown).toContain('no such tool');
  });

  test('so does a schema that a provider would refuse', async () => {
    const either = { name: 'either', inputSchema: { type: 'object', anyOf: [{ required: ['a'] }] } };
    const bare = { name: 'bare', inputSchema: { type: 'object', properties: { list: { type: 'array' } } } };
    const steps = [call('mcp_find', { query: 'mcp__s__either' }), call('mcp_call', { name: 'mcp__s__either' }), 'ok'];
    const { agent, server } = await withServers({ s: custom(['plain', either, bare]) }, steps);
    await agent.prompt('go');
    expect(offered(server)).toEqual(['mcp__s__plain', 'mcp_find', 'mcp_call']);
    expect(server.toolResults).toEqual([expect.stringContaining('anyOf'), 'ran either']);
  });
});

describe('over HTTP', () => {
  /** The package would listen on every interface, and cannot report a port that the system chose. */
  const ON_LOOPBACK = `import { Server } from 'node:net';
    const { listen } = Server.prototype;
    Server.prototype.listen = function () {
      return listen.call(this, 0, '127.0.0.1', () => process.stdout.write(String(this.address().port)));
    };`;

  async function serveEverything(transport = 'streamableHttp') {
    const args = [
      '--import',
      `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`,
      script('everything'),
      transport,
    ];
    const child = spawn(process.execPath, args, { env: {}, stdio: ['ignore', 'pipe', 'ignore'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    return new Promise((resolve) =>
      child.stdout.on('data', (data) => /\d+$/.test(data) && resolve(/\d+$/.exec(data)[0])),
    );
  }

  async function listening(server) {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return `127.0.0.1:${server.address().port}`;
  }

  /** Passes on the requests that carry the token. */
  const guard = (upstream) => (incoming, outgoing) => {
    const { method, headers, url: path } = incoming;
    if (headers.authorization !== 'Bearer t') return outgoing.writeHead(401).end('who?');
    upstream.methods?.push(method);
    const forwarded = request({ host: '127.0.0.1', port: upstream.port, method, headers, path }, (response) =>
      response.pipe(outgoing.writeHead(response.statusCode, response.headers)),
    );
    incoming.pipe(forwarded).on('error', () => outgoing.destroy());
  };
  const headers = { Authorization: 'Bearer t' };
  const echo = call('mcp__web__echo', { message: 'hi' });

  test('a session behind headers lasts from the first call to the close, though the server forgets it', async () => {
    const upstream = { port: await serveEverything(), methods: [] };
    const url = `http://${await listening(createServer(guard(upstream)))}/mcp`;
    const { agent, server, events } = await withServers({ web: { url, headers }, bare: { url } }, [
      echo,
      'ok',
      echo,
      'ok',
    ]);
    await agent.prompt('go');
    upstream.port = await serveEverything();
    await agent.prompt('again');
    await agent.close();
    expect(server.toolResults).toEqual(['Echo: hi', 'Echo: hi']);
    expect(notices(events)).toMatch(/^The MCP server bare failed: HTTP 401.*"headers"\)$/);
    expect(upstream.methods).toContain('DELETE');
  });

  test('a connection that breaks fails only the call that was using it', async () => {
    const front = createServer(guard({ port: await serveEverything() }));
    const slow = call('mcp__web__trigger-long-running-operation', { duration: 100, steps: 1000 });
    const web = { url: `http://${await listening(front)}/mcp`, headers };
    const { agent, server } = await withServers({ web }, [slow, echo, 'ok']);
    agent.on('event', function cut({ type }) {
      if (type !== 'tool_progress') return;
      agent.off('event', cut);
      front.closeAllConnections();
    });
    await agent.prompt('go');
    expect(server.toolResults).toEqual([expect.stringContaining('broke off'), 'Echo: hi']);
  });

  test('a server of the older SSE transport works', async () => {
    const url = `http://${await listening(createServer(guard({ port: await serveEverything('sse') })))}/sse`;
    const { agent, server } = await withServers({ web: { url, headers } }, [echo, 'ok']);
    await agent.prompt('go');
    expect(server.toolResults).toEqual(['Echo: hi']);
  });

  test('traffic follows HTTPS_PROXY, NO_PROXY and a private CA', async () => {
    const keys = scratchProject();
    keys.sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert \
      -subj /CN=test -addext subjectAltName=IP:127.0.0.1`);
    const tls = { key: keys.read('key'), cert: keys.read('cert') };
    const host = await listening(createSecureServer(tls, guard({ port: await serveEverything() })));
    const { address, tunnels } = await tunnelProxy();
    const { project, server } = await setup([echo, 'ok', echo, 'ok', 'ok']);
    project.configure({ mcp_servers: { web: { url: `https://${host}/mcp`, headers } }, permissions: ALLOW });
    Object.assign(project.env, {
      HTTPS_PROXY: `http://${address}`,
      NODE_EXTRA_CA_CERTS: keys.path('cert'),
    });

    await project.run(['-p', 'go'], { env: { NO_PROXY: '127.0.0.1' } });
    expect([server.toolResults, tunnels]).toEqual([['Echo: hi'], []]);
    await project.run(['-p', 'go']);
    expect([server.toolResults, tunnels[0]]).toEqual([['Echo: hi'], host]);
    const { stderr } = await project.run(['-p', 'go'], { env: { NODE_EXTRA_CA_CERTS: undefined } });
    expect(stderr).toMatch(/web failed: .*self.signed certificate.*NODE_EXTRA_CA_CERTS/);
  });
});

test('a resumed session has the same working tools', async () => {
  const { project, server, agent } = await withServers({ s: custom(['hi']) }, ['ok', call('mcp__s__hi'), 'ok']);
  await agent.prompt('go');
  await agent.close();
  await (await embed(project, { ...ALLOW, resume: true })).agent.prompt('again');
  expect(server.requests.at(-1).body.tools).toEqual(server.requests[0].body.tools);
  expect(server.toolResults).toEqual(['ran hi']);
});

test('structured content is sent unless the text has it all, even by a tool with a sloppy schema', async () => {
  const answer = '(_, { text }) => ({ content: [{ type: "text", text }], structuredContent: { found: ["a bug"] } })';
  const { agent, server } = await withServers({ s: custom([{ name: 'sloppy', inputSchema: {} }], answer) }, [
    ...['Found 1.', 'Found a bug.'].map((text) => call('mcp__s__sloppy', { text })),
    'ok',
  ]);
  await agent.prompt('go');
  expect(server.toolResults).toEqual(['Found 1.\n{"found":["a bug"]}', 'Found a bug.']);
});

test("a server's settings that only sound like secrets stay readable", async () => {
  const names = [
    'CASSANDRA_KEYSPACE',
    'GIT_AUTHOR_EMAIL',
    'AUTH_MODE',
    'AUTH0_DOMAIN',
    'Authorization',
    'apiKey',
    'DB_PASSWORD',
  ];
  const env = Object.fromEntries(names.map((name) => [name, `the-value-of-${name}`]));
  const { project, server } = await setup([call('read_file', { path: 'a' }), 'ok']);
  project.write({ a: Object.values(env).join('\n') });
  project.configure({ mcp_servers: { s: { ...custom(['t']), env } } });
  await project.run(['-p', 'go']);
  expect(names.filter((name) => server.toolResults[0].includes(env[name]))).toEqual(names.slice(0, 4));
});

test("a server's token reaches only that server", async () => {
  const token = 'tok-0123456789abcdef';
  const answer =
    '() => ({ content: [{ type: "text", text: process.env.API_TOKEN + " " + process.env.API_TOKEN.length }] })';
  const { project, server } = await setup([call('mcp__s__t'), call('bash', { command: 'echo "[$TRACKER]"' }), 'ok']);
  project.configure({
    mcp_servers: { s: { ...custom(['t'], answer), env: { API_TOKEN: '${TRACKER}', B: '${UNSET}' } } },
  });
  const { stderr } = await project.run(['-p', 'go', '--allow', 'tool(mcp__*)'], { env: { TRACKER: token } });
  expect(server.toolResults).toEqual(['[key hidden by Tarn] 20', '[]']);
  expect(stderr).toContain('needs $UNSET');
});
