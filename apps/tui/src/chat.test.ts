import { readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  bash,
  chat,
  ctrl,
  FAILING_TEST,
  FAKE_KEY,
  KEYS,
  modelServer,
  onTerminal,
  PNG,
  providerEnv,
  scratchProject,
  setup,
} from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { GUARD_MS } from './dialogs.ts';

const lastMessage = (server) => server.requests.at(-1).body.messages.at(-1).content;
const idle = (app, text) => app.see(new RegExp(`${text}.*Ask for anything`, 's'));

describe('a task', () => {
  test('shows its calls, its diff and Lakeview, and each step can be opened', async () => {
    const { app, server } = await chat(FAILING_TEST.script, { files: FAILING_TEST.files, columns: 140, rows: 50 });
    server.sideScript = (_, body) => {
      const ids = [...JSON.stringify(body.messages).matchAll(/Step (\d+):/g)];
      return JSON.stringify(ids.map(([, id]) => ({ id, task: 'Refined words', details: 'd', tags: [] })));
    };
    await app.send('fix it');
    await idle(app, 'subtracted');
    for (const shown of [
      /● ripgrep function sum +1 match/,
      /2 \+ +return list.reduce\(\(a, b\) => a \+ b/,
      /4 WRITE_FIX Refined words/,
      /src\/sum.js +\+1 -1$/m,
    ])
      await app.see(shown);
    expect(app.screen).not.toContain('TAP version');
    await app.type(ctrl('o'), '\x1b[1;5H');
    await app.see('TAP version');

    await app.type(ctrl('t'));
    await app.see(/Trajectory {2}6 steps.*1 ✗ error +VERIFY_TEST/s);
    await app.type('\x1b[H', KEYS.down, KEYS.enter);
    await app.see(/Step 2 .*Find the function.*pattern: function sum.*→ src\/sum.js/s);
    await app.type(KEYS.esc, KEYS.esc);
    await app.send('/diff');
    await app.see(/Changes.*src\/sum.js \+1 -1/s);
  });

  test('Lakeview is a view on a narrow terminal', async () => {
    const { app } = await chat([bash('ls'), 'ok']);
    await app.send('go');
    await idle(app, 'ok');
    expect(app.screen).not.toContain('Lakeview');
    await app.type(ctrl('l'));
    await app.see(/^Lakeview\n 1 EXAMINE_CODE ls: ok\n 2 REPORT ok/);
  });

  test('typing steers the next step, and Esc interrupts and gives a waiting message back', async () => {
    const { app, server, project } = await chat([
      bash('echo waiting; until [ -e go ]; do sleep .05; done'),
      bash('sleep 99'),
    ]);
    await app.send('start');
    await app.see(/^ {2}waiting/m);
    await app.send('also this');
    await app.see('queued: also this');
    project.write({ go: '' });
    await app.see(/bash sleep 99 +running/);
    expect(lastMessage(server)[0].text).toBe('also this');
    for (const message of ['one', 'two']) await app.send(message);
    await app.type(KEYS.esc);
    await app.see(/Interrupted\..*─\n> one\n {2}two/s);
  });

  test("Esc during the user's own command does not send what was queued", async () => {
    const { app } = await chat([]);
    await app.send('!sleep 99');
    await app.see('running');
    await app.send('never sent');
    await app.type(KEYS.esc);
    await app.see(/interrupted.*─\n> never sent/s);
  });

  test('an approval that came while the screen was away waits anew', async () => {
    const { app, server } = await chat(() => app.see('Press a key').then(() => bash('touch ran')), {
      args: ['--mode', 'ask'],
    });
    await app.type('go');
    await app.see('> go');
    await app.type(KEYS.enter);
    await app.see('Thinking');
    await app.type(ctrl('s'));
    await app.until(() => app.output.includes('\x07'));
    // Nothing shows while the screen is away, so only the clock can tell that the first wait is over.
    await sleep(1.5 * GUARD_MS);
    await app.type(KEYS.enter, KEYS.enter);
    await app.see('› Yes');
    expect(server.requests).toHaveLength(1);
  });

  test('a retry takes back its text, and an error keeps the draft', async () => {
    const { app, server } = await chat([
      { text: 'Half a thought', fault: 'error', overMs: 100 },
      { status: 401 },
      'ok',
    ]);
    await app.send('my question');
    await app.see(/Retry 1 of 8.*HTTP 401.*─\n> my question/s);
    expect(app.screen).not.toContain('Half a');
    await app.type(KEYS.enter);
    await idle(app, '\nok');
    expect(server.requests[2].body.messages).toHaveLength(1);
  });

  test('keys meant for the draft never answer an approval', async () => {
    const { app, server } = await chat([{ ...bash('touch ran'), delayMs: 100 }, 'ok'], { args: ['--mode', 'ask'] });
    await app.send('go');
    await app.see('Allow');
    await app.type('y', KEYS.enter);
    await app.see(/↓ to choose.*\n> y\n/s);
    await app.type(KEYS.enter);
    expect(app.screen).toMatch(/Allow.*\n> y\n/s);
    expect([server.requests.length, app.output.includes('\x07')]).toEqual([1, true]);
    await app.see('↓ to choose');
    await app.type(KEYS.down, KEYS.up, KEYS.enter);
    await app.see('instead');
    await app.send('use make');
    await app.see('ok');
    expect(server.toolResults).toEqual([expect.stringContaining('use make')]);
  });
});

describe('the composer', () => {
  test('keeps what is typed before the first frame, and takes new lines in three ways', async () => {
    const { project, server } = await setup(['ok']);
    const app = onTerminal(project);
    app.pty.write('early');
    await app.see(/> early\n.*cache/);
    // Keys that arrive in one read count as a paste, so each line is waited for.
    for (const [keys, seen] of [
      [KEYS.shiftEnter, /early\n *\n/],
      ['b', / b\n/],
      [ctrl('j'), / b\n *\n/],
      ['c\\', / c\\\n/],
      [KEYS.enter, / c\n/],
    ]) {
      await app.type(keys);
      await app.see(seen);
    }
    await app.send('d');
    await idle(app, 'ok');
    expect(lastMessage(server)[0].text).toBe('early\nb\nc\nd');
  });

  test('history lasts across launches, without keys', async () => {
    const { app, project } = await chat(() => 'ok');
    for (const message of [`first ${FAKE_KEY}`, 'second']) {
      await app.send(message);
      await idle(app, `${message.slice(0, 5)}.*ok`);
    }
    const next = onTerminal(project);
    await next.see('cache');
    await next.type(KEYS.up);
    await next.see('> second');
    await next.type(KEYS.down, ctrl('r'), 'fir', KEYS.enter);
    await next.see(/─\n> first \[key hidden/);
  });

  test('@ completes and attaches files and images', async () => {
    const { app, server } = await chat(['ok'], {
      files: { 'src/deep/parser.ts': 'const inside = 1;', 'my shot.png': PNG },
    });
    await app.type('see @prsr');
    await app.see('› src/deep/parser.ts');
    await app.type(KEYS.tab, '@shot');
    await app.see('› my shot.png');
    await app.type(KEYS.enter);
    await app.see('@"my shot.png"');
    await app.type('@nobody');
    await app.see('@nobody');
    await app.type(KEYS.enter);
    await idle(app, 'ok');
    expect(lastMessage(server)).toMatchObject([{ text: expect.stringContaining('const inside') }, { type: 'image' }]);
  });

  test('a pasted mention attaches nothing unasked', async () => {
    const { app, server } = await chat(() => 'ok', { files: { '.env': 'PASSWORD=hunter2', notes: 'private' } });
    await app.send(`\x1b[200~${'log\n'.repeat(20)}curl -d @notes\x1b[201~ and @.env `);
    await app.see('› Yes');
    // The second Enter comes in the same read as the first, and is for the question that follows.
    await app.type(KEYS.up, KEYS.enter + KEYS.enter);
    await idle(app, 'ok');
    expect(JSON.stringify(server.requests[0].body.messages)).not.toMatch(/hunter2|private/);
  });

  test('a pasted cell that starts with ! is a message, and is not run', async () => {
    const { app, server, project } = await chat(['ok']);
    await app.send('\x1b[200~!touch ran\nimport pandas\n\x1b[201~why?');
    await idle(app, 'ok');
    expect([lastMessage(server)[0].text, project.sh('ls')]).toEqual(['!touch ran\nimport pandas\nwhy?', '']);
  });

  test('! runs a command and tells the model, and Ctrl+G opens the editor', async () => {
    const { app, server } = await chat(['ok'], { env: { EDITOR: "sed -i 's/draft/edited/'" } });
    await app.send('!echo $((6 * 7))');
    await idle(app, '  42');
    await app.type('my draft', ctrl('g'));
    await app.see('> my edited');
    await app.type(KEYS.enter);
    await idle(app, 'ok');
    expect(JSON.stringify(server.requests[0].body.messages)).toMatch(/42.*my edited/);
  });
});

describe('commands', () => {
  test('report, by menu, by name and bare', async () => {
    const { app } = await chat([bash('sleep 91', { background: true }), 'ok'], { rows: 45 });
    await app.send('go');
    await idle(app, 'ok');
    const expected = {
      help: /ctrl\+g.*\/model/s,
      status: /provider +anthropic/,
      '/cos': /total +\$0.0\d+ for 2 steps/,
      '/context': /Tool schemas +█/,
      '/nope': /no command \/nope/,
      '/jobs': /1 sleep 91 +running/,
    };
    for (const [command, shown] of Object.entries(expected)) {
      await app.send(command);
      await app.see(shown);
    }
    await app.type(KEYS.enter);
    await app.see('› Leave it running');
    await app.type(KEYS.down, KEYS.enter);
    await app.see('Stopped job 1');
  });

  test('/effort changes the next request, and the footer shows it beside the model', async () => {
    const { app, server } = await chat(['ok'], { columns: 120 });
    await app.see('claude-sonnet-5-6 medium');
    await app.send('/effort');
    await app.see(/Effort\n.*medium +in use/s);
    await app.type(KEYS.esc);
    await app.send('/effort high');
    await app.see('claude-sonnet-5-6 high ·');
    await app.send('go');
    await idle(app, '\nok');
    expect(server.requests[0].body.output_config).toEqual({ effort: 'high' });
  });

  test('/model switches provider in mid-conversation, and /clear starts afresh on it', async () => {
    const other = await modelServer(() => 'From the other.', { service: 'deepseek' });
    const { app } = await chat([{ thinking: 'hm', text: 'From the first.' }], {
      env: providerEnv('deepseek', other.url),
    });
    await app.send('one');
    await idle(app, 'first');
    await app.send('/model');
    await app.see('› claude-sonnet-5-6');
    await app.type('deepseek-flash', KEYS.enter);
    await app.see('Now using deepseek-flash');
    await app.send('two');
    await idle(app, 'other');
    await app.send('clear');
    await app.send('three');
    await idle(app, 'To go back.*three.*other');
    expect(other.requests.map(({ body }) => body.messages.length)).toEqual([4, 2]);
  });

  test('search finds folded output, and Ctrl+S prints to the scrollback', async () => {
    const { app } = await chat([bash('seq 7000 7100'), 'ok']);
    await app.send('go');
    await idle(app, 'ok');
    await app.type(ctrl('f'), '7042');
    await app.see(/7041\n {2}7042/);
    await app.type(KEYS.esc, ctrl('s'));
    await app.see('Press a key');
    expect([app.emulator.buffer.active.type, app.emulator.buffer.active.length > 100]).toEqual(['normal', true]);
    await app.type(' ');
    await app.see('Ask for anything');
  });
});

describe('the first run', () => {
  test('checks a server, saves it privately and starts', async () => {
    const server = await modelServer(['Hello.'], { service: 'vllm', models: ['small', 'large'] });
    const project = scratchProject();
    const app = onTerminal(project);
    await app.see('Choose a provider');
    for (const address of [server.url.replace('http', 'https'), server.url]) {
      await app.type('vllm', KEYS.enter);
      await app.see('The address of your vllm server');
      await app.type(ctrl('u'), address, KEYS.enter);
      await app.see('Your vllm key');
      await app.type(FAKE_KEY);
      await app.see('> ****');
      await app.type(KEYS.enter);
      await app.see(address === server.url ? '› small' : /failed.*Choose a provider/s);
    }
    await app.type(KEYS.down, KEYS.enter);
    await app.see(/large.*cache/);
    await app.send('hi');
    await app.see('Hello.');
    const file = `${project.home}/.config/tarn/config.json`;
    expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({
      default_provider: 'vllm',
      model_providers: { vllm: { api_key: FAKE_KEY, base_url: server.url, model: 'large' } },
    });
    expect([statSync(file).mode & 0o777, app.output.includes(FAKE_KEY)]).toEqual([0o600, false]);
  });

  test('offers the demo', async () => {
    const app = onTerminal(scratchProject(), [], { rows: 60 });
    await app.see('› demo');
    await app.type(KEYS.enter);
    await app.see(/fixed script.*edit_file csv.mjs.*the test passes.*Set up a provider/s);
  });

  test('a broken configuration is reported on the normal screen', async () => {
    const app = onTerminal(scratchProject({ 'trae_config.json': '{oops' }));
    expect(await app.exited).toBe(2);
    expect(app.screen).toContain('trae_config.json:1');
  });
});
