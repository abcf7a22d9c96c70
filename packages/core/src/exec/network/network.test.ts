// With the real bubblewrap. Every server here is the test's own. A name goes only to the test's own proxy, or is looked
// up in the test's own hosts file.
import { createHash } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { bash, call, embed, setup, tunnelProxy, USERS } from '@tarn/testkit/vitest';
import { describe, expect, onTestFinished, test, vi } from 'vitest';

const YES = { allow: true };
const ALWAYS = { allow: true, always: true };
const NO = { allow: false };

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

async function listen(server, port = 0, host = '127.0.0.1') {
  const heard = { port, connections: 0, requests: [], close: () => server.close() };
  server.on('connection', (socket) => socket.on('error', () => {}) && heard.connections++);
  server.on('request', ({ url }) => heard.requests.push(url));
  await once(server.listen(port, host), 'listening');
  onTestFinished(() => void server.close());
  return Object.assign(heard, { port: server.address().port });
}

/** It also serves as the user's proxy for plain HTTP, since it answers whatever the address. */
const website = (port?, host?) =>
  listen(
    createServer((_, response) => response.end('hello')),
    port,
    host,
  );

async function udpListener() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  onTestFinished(() => void socket.close());
  const datagrams = [];
  socket.on('message', (message) => datagrams.push(message));
  return { port: socket.address().port, datagrams };
}

/** `answer` is the answer to every question, or gives it. With none, nobody is there to ask. */
async function session(script, { answer, env, options, ...rest }: any = {}) {
  const { project, server } = await setup([...script, 'ok'], rest);
  Object.assign(project.env, env);
  return { project, server, ...(await open(project, answer, options)) };
}

async function open(project, answer, options?) {
  const { agent, events } = await embed(project, { approvals: Boolean(answer), ...options });
  const questions = [];
  agent.on('event', async (event) => {
    if (event.type !== 'approval_request') return;
    questions.push(event);
    const given = typeof answer === 'function' ? await answer(event) : answer;
    if (given) await agent.send({ type: 'approve', callId: event.callId, ...given });
  });
  return { agent, events, questions };
}

/** A session behind a proxy of the user's, which leads every name to `site`. */
async function behindProxy(script, options = {}) {
  const site = await website();
  return { site, ...(await session(script, { env: { http_proxy: `http://127.0.0.1:${site.port}` }, ...options })) };
}

/** A job's server, which writes its port to a file. It echoes whatever follows an upgrade, as a WebSocket would carry it. */
const SERVER = `const server = require('http').createServer((_, response) => response.end('own'));
server.on('upgrade', (_, socket) => socket.pipe(socket).write('HTTP/1.1 101 Switching Protocols\\r\\n\\r\\n'));
const listen = (port) => server.listen(port, process.argv[3], () => require('fs').writeFileSync('port', '' + server.address().port));
listen(Number(process.argv[2] ?? 0));`;
const SERVER_FILES = { 'server.cjs': SERVER };
const CURL_OWN = 'until [ -s port ] && curl -s localhost:$(cat port); do sleep 0.05; done';

const portsOf = (events) => events.findLast(({ type }) => type === 'jobs')?.jobs.flatMap(({ ports }) => ports) ?? [];
const openPortOf = (events) => eventually(() => portsOf(events).find(({ state }) => state === 'open').port);
const page = async (port, host = 'localhost') => (await fetch(`http://${host}:${port}`)).text();
const toldToModel = (server) => JSON.stringify(server.requests.at(-1).body.messages);

/** The command makes this file as its last act. Its shell is the one whose arguments end in a script. */
function commandHasEnded(project, file) {
  const shells = () => project.processes().filter((line) => line.endsWith('.sh'));
  return eventually(() => expect([existsSync(project.path(file)), shells()]).toEqual([true, []]));
}

/** An npm registry with one package, named x. */
async function npmRegistry(project) {
  project.write({ '../package/package.json': { name: 'x', version: '1.0.0' } });
  project.sh('tar -czf ../x.tgz -C .. package');
  const archive = readFileSync(project.path('../x.tgz'));
  const integrity = `sha512-${createHash('sha512').update(archive).digest('base64')}`;
  return listen(
    createServer(({ url, headers }, response) => {
      const version = { name: 'x', version: '1.0.0', dist: { tarball: `http://${headers.host}/x.tgz`, integrity } };
      const listing = { name: 'x', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } };
      response.end(url === '/x.tgz' ? archive : JSON.stringify(url === '/x' ? listing : {}));
    }),
  );
}

describe.each(USERS)('as %s', (user) => {
  test('npm install asks once, while it runs', async () => {
    const { project, server } = await setup([bash('npm install x'), 'ok'], { user, files: { 'package.json': {} } });
    const { port } = await npmRegistry(project);
    project.write({ '.npmrc': `registry=http://127.0.0.1:${port}/` });
    const { agent, questions } = await open(project, YES);
    await agent.prompt('go');
    expect(questions.map(({ access }) => access)).toEqual([{ kind: 'host', name: '127.0.0.1', port }]);
    expect(server.toolResults[0]).toContain('added 1 package');
  });

  test('"always" saves that host for the project, and no other', async () => {
    const { project, server, agent, questions } = await behindProxy([bash('curl -s one.test')], {
      user,
      answer: ALWAYS,
    });
    await agent.prompt('go');
    server.script = (n) => [bash('curl -s one.test two.test'), 'ok'][n - 2];
    const next = await open(project, YES);
    await next.agent.prompt('go');
    expect([...questions, ...next.questions].map(({ always }) => always)).toEqual([
      { rules: ['host(one.test)'], lasting: true },
      { rules: ['host(two.test)'], lasting: true },
    ]);
    expect(server.toolResults).toEqual(['hellohello']);
  });

  test("a rule for 127.0.0.1 lets curl reach the user's server", async () => {
    const { port } = await website();
    const { project, server } = await setup([bash(`curl -s 127.0.0.1:${port} localhost:${port}`), 'ok'], { user });
    expect((await project.run(['-p', 'go', '--allow', 'host(127.0.0.1)'])).code).toBe(0);
    expect(server.toolResults).toEqual(['hellohello']);
  });

  test.each([
    ['in the sandbox', {}],
    ['with the whole network', { needs: 'network' }],
  ])("a job's server %s answers both the model and the user", async (_, needs) => {
    const { agent, server, events, questions } = await session(
      [
        bash('node server.cjs', { background: true, ...needs }),
        bash('until [ -s port ]; do sleep 0.05; done'),
        bash(CURL_OWN),
      ],
      { user, files: SERVER_FILES, answer: NO, options: { allow: ['needs(network)'] } },
    );
    await agent.prompt('go');
    const port = await openPortOf(events);
    expect([await page(port), server.toolResults[2].slice(0, 3), questions]).toEqual(['own', 'own', []]);
    expect(toldToModel(server)).toContain(`Job 1 listens on localhost:${port}`);
    expect(events).toContainEqual({ type: 'notice', text: `Job 1 listens on localhost:${port}.` });
  });

  test('nothing leaves the sandbox unasked', async () => {
    const [site, usersProxy] = [await website(), await website()];
    const udp = await udpListener();
    const { project, server } = await setup([], { user });
    const unix = createServer((_, response) => response.end('hello')).listen(project.path('../host.sock'));
    onTestFinished(() => void unix.close());
    server.script = [
      `curl -s localhost:${site.port}`,
      `curl -s --noproxy '' localhost:${site.port} 0x7f.1:${site.port} '[::ffff:127.0.0.1]:${site.port}'`,
      `curl -s --noproxy '' --proxytunnel 0.0.0.0:${site.port}`,
      `curl -s one.test https://one.test`,
      `curl -s --proxy 127.0.0.1:${usersProxy.port} one.test`,
      `echo x > /dev/tcp/127.0.0.1/${site.port}; echo x > /dev/udp/127.0.0.1/${udp.port}`,
      'curl -s --unix-socket ../host.sock localhost',
    ]
      .map((command) => bash(command))
      .concat('ok');
    const address = `http://127.0.0.1:${usersProxy.port}`;
    await project.run(['-p', 'go'], { env: { http_proxy: address, https_proxy: address } });
    expect(server.toolResults).toEqual(Array(7).fill(expect.not.stringContaining('hello')));
    expect([site.connections, usersProxy.connections, udp.datagrams]).toEqual([0, 0, []]);
  });
});

describe('a question about a host', () => {
  test('is asked once, however many connections wait for it', async () => {
    const { agent, site, questions } = await behindProxy(
      [bash('for n in 1 2 3 4; do curl -s one.test/$n & done; wait')],
      {
        answer: async () => new Promise((resolve) => setTimeout(resolve, 200, YES)),
      },
    );
    await agent.prompt('go');
    expect([questions.length, site.requests.length]).toEqual([1, 4]);
  });

  test('has an answer that holds for that command alone', async () => {
    const answers = [{ allow: false, reason: 'use the mirror' }, YES, YES];
    const twice = bash('curl -sf one.test; curl -sf one.test');
    const { agent, server, questions } = await behindProxy([twice, twice, twice], { answer: () => answers.shift() });
    const { denied } = await agent.prompt('go');
    expect(questions).toHaveLength(3);
    expect(server.toolResults).toEqual([
      expect.stringContaining('one.test, and the user said no: use the mirror'),
      'hellohello',
      'hellohello',
    ]);
    expect(denied).toMatchObject([{ kind: 'declined', tool: 'bash' }]);
  });

  test("stops the command's timeout", async () => {
    const { agent, server } = await behindProxy([bash('curl -s one.test', { timeout: 2 })], {
      answer: async () => new Promise((resolve) => setTimeout(resolve, 2200, YES)),
    });
    await agent.prompt('go');
    expect(server.toolResults).toEqual(['hello']);
  });

  test('outlasts a command that gives up waiting, and a yes then holds for its next run', async () => {
    const command = bash('if [ -e gave-up ]; then curl -s one.test; else curl -sm 0.5 one.test; touch gave-up; fi');
    const { agent, server, project, site, questions } = await behindProxy([command, command], {
      answer: () => commandHasEnded(project, 'gave-up').then(() => YES),
    });
    await agent.prompt('go');
    expect(server.toolResults).toEqual([expect.stringContaining('run the same command again'), 'hello']);
    expect([questions.length, site.requests.length]).toEqual([1, 1]);
  });

  test('is not followed by others once the command has ended', async () => {
    const { agent, project, questions } = await behindProxy(
      [bash('curl -sm 0.3 one.test two.test three.test; touch ended')],
      {
        answer: () => commandHasEnded(project, 'ended').then(() => NO),
      },
    );
    await agent.prompt('go');
    expect(questions).toHaveLength(1);
  });

  test('is closed by an interrupt, and nothing is sent', async () => {
    const { agent, site, events } = await behindProxy([bash('curl -s one.test & curl -s two.test; wait')], {
      answer: () => void agent.interrupt(),
    });
    expect((await agent.prompt('go')).status).toBe('interrupted');
    expect(events.filter(({ type }) => type.startsWith('approval')).map(({ type }) => type)).toEqual([
      'approval_request',
      'approval_answered',
    ]);
    expect(site.connections).toBe(0);
  });

  describe('from a job', () => {
    const JOB = bash('until [ -e go ]; do sleep 0.05; done; curl -s one.test > got', { background: true });

    test("is asked in the job's name while no turn runs", async () => {
      const { agent, project, questions } = await behindProxy([JOB], { answer: YES });
      await agent.prompt('go');
      project.write({ go: '' });
      await eventually(() => expect(project.read('got')).toBe('hello'));
      expect(questions).toMatchObject([{ origin: 'job', name: 'job 1', subject: JOB.calls[0].input.command }]);
    });

    test('is not put down to the command that runs meanwhile', async () => {
      const other = bash('touch go; until [ -s got ]; do sleep 0.05; done; curl -s one.test');
      const { agent, questions } = await behindProxy([JOB, other], { answer: YES });
      await agent.prompt('go');
      expect(questions.map(({ name }) => name)).toEqual(['job 1', 'bash']);
    });

    test('is withdrawn when the job is stopped', async () => {
      const { agent, project, events, questions } = await behindProxy([JOB], { answer: () => undefined });
      await agent.prompt('go');
      project.write({ go: '' });
      await eventually(() => expect(questions).toHaveLength(1));
      await agent.send({ type: 'jobs', stop: 1 });
      await eventually(() =>
        expect(events).toContainEqual({ type: 'approval_answered', callId: 'job_1', allow: false }),
      );
    });
  });
});

describe('with nobody to ask', () => {
  test('a connection is refused, and the model is told the host and the flag', async () => {
    const { agent, server } = await behindProxy([bash('curl -si one.test | head -1')]);
    expect(await agent.prompt('go')).toMatchObject({ status: 'blocked', denied: [{ kind: 'unattended' }] });
    expect(server.toolResults[0]).toMatch(/^HTTP\S+ 403/);
    expect(server.toolResults[0]).toContain("it connects to one.test (--allow 'host(one.test)' allows it)");
  });

  test('npm gets an answer that it does not retry', async () => {
    const { port } = await website();
    const { agent, server } = await session([bash(`npm view x --registry http://localhost:${port}`)]);
    await agent.prompt('go');
    expect(server.toolResults[0]).toMatch(new RegExp(`E403.*--allow 'host\\(127.0.0.1:${port}\\)'`, 's'));
  });
});

describe('rules', () => {
  test("a tunnel goes through the user's proxy, whose password the command never sees", async () => {
    const { port } = await website();
    const { address, tunnels, credentials } = await tunnelProxy();
    const { agent, server } = await session([bash(`curl -s --proxytunnel cdn.one.test:${port}; env | grep -c hush`)], {
      env: { HTTPS_PROXY: `http://me:hush@${address}` },
      options: { allow: ['host(one.test)'] },
    });
    await agent.prompt('go');
    expect(server.toolResults[0]).toMatch(/^hello0/);
    expect([tunnels, credentials]).toEqual([[`cdn.one.test:${port}`], [`Basic ${btoa('me:hush')}`]]);
  });

  test("the user's proxy is asked for the host that was judged, however the command wrote it", async () => {
    const { port } = await website();
    const { address, tunnels } = await tunnelProxy();
    const request = `printf 'CONNECT two.test:1@one.test:${port} HTTP/1.1\\r\\n\\r\\n' >&5; head -1 <&5`;
    const { agent } = await session([bash(`exec 5<>/dev/tcp/127.0.0.1/\${https_proxy##*:}; ${request}`)], {
      env: { HTTPS_PROXY: `http://${address}` },
      options: { allow: ['host(one.test)'] },
    });
    await agent.prompt('go');
    expect(tunnels).toEqual([`one.test:${port}`]);
  });

  test('a rule that forbids holds for a host that no command line names', async () => {
    const { agent, site, server } = await behindProxy([bash('sh script')], {
      files: { script: 'curl -s one.test; curl -s bad.one.test' },
      options: { allow: ['host(*)'], deny: ['host(bad.one.test)'] },
    });
    await agent.prompt('go');
    expect(site.requests).toEqual(['http://one.test/']);
    expect(server.toolResults[0]).toContain('the rule host(bad.one.test) forbids this');
  });

  test('a rule that asks about a host asks once, though the command line names it', async () => {
    const { project, site } = await behindProxy([bash('curl -s http://one.test')]);
    project.configure({ permissions: { ask: ['host(one.test)'] } });
    const { agent, questions } = await open(project, YES);
    await agent.prompt('go');
    expect(questions.map(({ reason }) => reason)).toEqual([
      expect.stringContaining('ask about connections to one.test'),
    ]);
    expect(site.requests).toHaveLength(1);
  });

  test('a rule with a port opens that port to any TCP client, and no other', async () => {
    const greeter = await listen(
      createTcpServer({ allowHalfOpen: true }, (socket) => socket.write('220 ready\n') && socket.pipe(socket)),
    );
    const other = await website();
    const talk = (port) => bash(`exec 5<>/dev/tcp/127.0.0.1/${port}; echo ping >&5; head -2 <&5`);
    const { agent, server } = await session([talk(greeter.port), talk(other.port)], {
      options: { allow: [`host(localhost:${greeter.port})`] },
    });
    await agent.prompt('go');
    expect(server.toolResults).toEqual(['220 ready\nping', expect.stringContaining(`host(127.0.0.1:${other.port})`)]);
    expect(other.connections).toBe(0);
  });

  test('a rule for all hosts does not cover this machine', async () => {
    const site = await website();
    const { agent } = await session([bash(`curl -s localhost:${site.port}`)], { options: { allow: ['host(*)'] } });
    expect([(await agent.prompt('go')).status, site.connections]).toEqual(['blocked', 0]);
  });

  test('a name that leads to a private address needs a rule of its own', async () => {
    const site = await website();
    const command = bash(`curl -sf db.one.test:${site.port}; curl -sf --proxytunnel db.one.test:${site.port}`);
    const files = { '../hosts': '127.0.0.1 db.one.test\n', '../nsswitch': 'hosts: files\n' };
    const { project, server } = await setup((n) => (n % 2 ? 'ok' : command), { files });
    const mounts = `--ro-bind ${project.root}/hosts /etc/hosts --ro-bind ${project.root}/nsswitch /etc/nsswitch.conf`;
    project.write({ '../node': `#!/bin/sh\nexec bwrap --dev-bind / / ${mounts} ${project.node} "$@"` });
    project.sh('chmod +x ../node');
    project.node = project.path('../node');
    const ownRule = `host(db.one.test:${site.port})`;

    await project.run(['-p', 'go', '--allow', 'host(db.one.test)']);
    expect([server.toolResults[0], site.connections]).toEqual([expect.stringContaining(`--allow '${ownRule}'`), 0]);
    await project.run(['-p', 'go', '--allow', ownRule]);
    expect(server.toolResults).toEqual(['hellohello']);
  });

  test('a name that would change the meaning of a rule raises no question', async () => {
    const tunnelTo = (name) => `printf 'CONNECT ${name}:443 HTTP/1.1\\r\\n\\r\\n' >&5; head -1 <&5`;
    const command = (name) => bash(`exec 5<>/dev/tcp/127.0.0.1/\${https_proxy##*:}; ${tunnelTo(name)}`);
    const { agent, server, questions } = await session(['*', '*.test', 'a).test'].map(command), { answer: NO });
    await agent.prompt('go');
    expect([questions, server.toolResults]).toEqual([[], Array(3).fill(expect.stringContaining('400'))]);
  });

  test("a sealed copy cannot reach the user's servers, whatever the rules", async () => {
    const site = await website();
    const { agent, server } = await session(
      [bash(`curl -s localhost:${site.port}; curl -s --noproxy '' localhost:${site.port}`)],
      {
        options: { copy: 'sealed', allow: ['host(127.0.0.1)'] },
      },
    );
    await agent.prompt('go');
    expect([server.toolResults[0], site.connections]).toEqual([expect.stringContaining('outside the copy'), 0]);
  });

  test('a check goes by the same rules', async () => {
    const { agent } = await behindProxy([], { options: { allow: ['host(one.test)'] } });
    expect(await agent.send({ type: 'check', command: 'curl -sf one.test two.test' })).toMatchObject({
      passed: false,
      output: expect.stringMatching(/^hello.*host\(two\.test\)/s),
    });
  });
});

describe('the model is told', () => {
  test('of a program that ignores the proxy, whatever it prints', async () => {
    const { port } = await udpListener();
    const askNameServer = `r = new dns.Resolver({ tries: 1 }); r.setServers(['127.0.0.1:${port}']); r.resolve('one.test', () => process.exit(1))`;
    const { agent, server } = await session([
      bash(`node -e "${askNameServer}"`),
      bash('sh -c "echo ENOTFOUND; false"'),
    ]);
    await agent.prompt('go');
    expect(server.toolResults).toEqual([expect.stringContaining('needs: "network"'), 'ENOTFOUND\n[Exit code 1.]']);
  });

  test("of a port of the user's that a copy cannot reach, but not of one on which nothing listens", async () => {
    const [site, closed] = [await website(), await website()];
    closed.close();
    const calls = [site, closed].map(({ port }) => bash(`curl -s localhost:${port}`));
    const { agent, server } = await session(calls, { options: { copy: 'plain' } });
    await agent.prompt('go');
    expect(server.toolResults).toEqual([expect.stringContaining(`Port ${site.port} of the user's`), '[Exit code 7.]']);
  });

  test('that an allowed host cannot be reached', async () => {
    const { port, close } = await website();
    close();
    const { agent, server } = await session([bash(`curl -s --noproxy '' --proxytunnel 127.0.0.1:${port}`)], {
      options: { allow: ['host(127.0.0.1)'] },
    });
    await agent.prompt('go');
    expect(server.toolResults[0]).toContain("cannot be reached from the user's machine either (ECONNREFUSED)");
  });
});

describe("a job's port", () => {
  async function served(command = 'node server.cjs', more: object = { background: true }) {
    const parts = await session([bash(command, more)], { files: SERVER_FILES });
    await parts.agent.prompt('go');
    return { ...parts, port: await openPortOf(parts.events) };
  }

  test('carries a WebSocket both ways', async () => {
    const { port } = await served('node server.cjs 0 127.0.0.1 &', {});
    const socket = connect(port, '127.0.0.1').setEncoding('utf8');
    socket.write('GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
    expect(await once(socket, 'data')).toEqual([expect.stringContaining('101')]);
    socket.end('frame');
    expect(await once(socket, 'data')).toEqual(['frame']);
  });

  test('opens for a job on a terminal too', async () => {
    const { port } = await served('echo up; node server.cjs', { tty: true });
    expect(await page(port)).toBe('own');
  });

  test('closes with the job, and is free at once for the next', async () => {
    const { agent, server, events, port } = await served();
    const restart = [call('job', { action: 'stop', id: 1 }), bash(`node server.cjs ${port}`, { background: true })];
    server.script = (n) => [...restart, bash(CURL_OWN), 'ok'][n - 2];
    await agent.prompt('again');
    await eventually(() => expect(portsOf(events)).toEqual([{ port, state: 'open' }]));
    expect(await page(port)).toBe('own');
    await agent.send({ type: 'jobs', stop: 2 });
    await eventually(() => expect(page(port)).rejects.toThrow());
  });

  test('that the user has taken is in use for the job too, and both are told', async () => {
    const { port } = await website();
    const { agent, server, events } = await session([bash(`node server.cjs ${port}`)], { files: SERVER_FILES });
    await agent.prompt('go');
    const text = `Port ${port} is taken by a program outside the sandbox.`;
    expect(server.toolResults[0]).toContain(text);
    expect(events).toContainEqual({ type: 'notice', text });
  });

  test('that another session has opened stays usable for commands, and opens once it is free', async () => {
    const { port, agent: first } = await served();
    const { agent, server, events } = await session(
      [bash(`node server.cjs ${port}`, { background: true }), bash(CURL_OWN)],
      {
        files: { 'server.cjs': SERVER.replace("'own'", "'second'") },
      },
    );
    await agent.prompt('go');
    expect(server.toolResults[1]).toMatch(/^second/);
    expect(portsOf(events)).toEqual([{ port, state: 'taken' }]);
    expect(toldToModel(server)).toContain("that port is taken on the user's machine");
    await first.close();
    await openPortOf(events);
    expect(await page(port)).toBe('second');
  });

  test('outside the sandbox is reached by commands only with a question', async () => {
    const { agent, questions } = await session(
      [
        bash('node server.cjs', { background: true, needs: 'unsandboxed' }),
        bash('until [ -s port ]; do sleep 0.05; done'),
        bash(CURL_OWN),
      ],
      { files: SERVER_FILES, answer: YES, options: { allow: ['needs(unsandboxed)'] } },
    );
    await agent.prompt('go');
    expect(questions).toMatchObject([{ access: { kind: 'host', name: '127.0.0.1' } }]);
  });

  test("in a copy is the copy's own, even if the user has that port", async () => {
    const site = await website();
    const { agent, server, events } = await session(
      [bash(`node server.cjs ${site.port}`, { background: true }), bash(CURL_OWN)],
      { files: SERVER_FILES, options: { copy: 'plain' } },
    );
    await agent.prompt('go');
    expect([server.toolResults[1], portsOf(events), site.connections]).toEqual(['own', [], 0]);
  });
});

test('commands that only read or edit get no proxy, and no process stays for one that is set up', async () => {
  // The proxy's port is EE98 in the kernel's table.
  const listening = bash('grep -c :EE98 /proc/net/tcp');
  const { agent, server, project } = await session([bash('echo x > f; cp f g'), listening, bash('sh -c :'), listening]);
  await agent.prompt('go');
  expect([server.toolResults[1][0], server.toolResults[3][0]]).toEqual(['0', '1']);
  await eventually(() =>
    expect(project.processes().filter((line) => /^(tarn-sockets|\S*node )/.test(line))).toEqual([]),
  );
});
