// The built program on a real pty.
import { bash, chat, ctrl, KEYS, onTerminal, setup } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';

const numbered = (n) => Array.from({ length: n }, (_, i) => `Line ${i} of it.`).join('\n\n');
const sent = (server, n = 0) => server.requests[n].body.messages.at(-1).content[0].text;
const mouse = (button, x, y, end = 'M') => `\x1b[<${button};${x + 1};${y + 1}${end}`;

function expectRestored({ emulator, output }) {
  expect(emulator.buffer.active.type).toBe('normal');
  expect(emulator.modes).toMatchObject({ bracketedPasteMode: false, mouseTrackingMode: 'none', wraparoundMode: true });
  expect(output.lastIndexOf('\x1b[?25h')).toBeGreaterThan(output.lastIndexOf('\x1b[?25l'));
  expect(output.split('\x1b[<u')).toHaveLength(output.split('\x1b[>5u').length);
}

test('the view holds still while text streams, and nothing clears the screen', async () => {
  const { app, server } = await chat(
    [numbered(60), { text: `${numbered(200).replaceAll('Line', 'More')} END`, overMs: 1500 }],
    { rows: 20 },
  );
  await app.send('one');
  await app.see('Line 59');
  await app.send('two');
  await app.see('More 1');
  await app.type(KEYS.pageUp + mouse(64, 5, 5));
  await app.see('scrolled up');
  await app.type('x');
  await app.see('> x');
  const held = app.lines.slice(0, 15);
  await app.until(() => server.requests.length === 2 && !app.screen.includes('esc to interrupt'));
  expect(app.lines.slice(0, 15)).toEqual(held);
  await app.type(KEYS.ctrlEnd);
  await app.see('More 199 of it. END');
  expect(app.output).not.toMatch(/\x1b\[[23]J|\x1bc/);
  expect(app.emulator.buffer.active.length).toBe(20);
});

test('a large paste in pieces is one chip, and is sent whole', async () => {
  const { app, server } = await chat(['ok']);
  const lines = Array.from({ length: 500 }, (_, i) => `row ${i} é`);
  const paste = `\x1b[200~${lines.map((line) => `\x1b[31m${line}\x1b[0m`).join('\r\n')}\x1b[201~`;
  await app.type('see ', ...paste.match(/[\s\S]{1,997}/g), '!');
  await app.see('> see [pasted 500 lines]!');
  await app.type(KEYS.backspace, KEYS.tab);
  await app.see('row 499 é');
  expect(server.requests).toEqual([]);
  await app.type(KEYS.enter);
  await app.see('ok');
  expect(sent(server)).toBe(`see ${lines.join('\n')}`);
});

test('a paste may be cut anywhere, and one over the limit is refused with the draft kept', async () => {
  const { app } = await chat(['ok']);
  await app.type('a\x1b[200', '~b\x1b[2', '01~c\x1b[200~d\x1b[201~\x1b[200~', 'e\x1b[201', '~');
  await app.see('> abcde');
  await app.type('\x1b[2', '0', '0~1\r', ...'23456789', '\x1b[201~');
  await app.see(/> abcde1\n +23456789\n/);
  await app.type(`\x1b[200~${'0123456789\n'.repeat(1_000_000)}\x1b[201~`);
  await app.see('over the limit of 10 MB');
  await app.type('f');
  await app.see('23456789f');
});

test('resizing in mid-stream leaves one of everything', async () => {
  const { app } = await chat([bash('true'), { text: `${numbered(80)} END`, overMs: 1200 }], { columns: 120, rows: 30 });
  await app.send('go');
  for (const [columns, text] of [
    [50, 'Line 1'],
    [120, 'Line 4'],
  ]) {
    await app.see(text);
    app.resize(columns, 30);
  }
  await app.see(/END.*Ask for anything/s);
  const shown = app.screen.match(/Line \d+/g);
  expect(new Set(shown).size).toBe(shown.length);
  expect(app.lines.filter((line) => line.includes('──'))).toEqual(['─'.repeat(120)]);
  expect(app.lines.filter((line) => line.startsWith('> '))).toHaveLength(1);
  expect(new Set(app.lines.slice(0, 26).map((line) => line.indexOf('│')))).toEqual(new Set([84]));
});

test('whole graphemes are edited, and the real cursor is at the caret', async () => {
  const { app, server } = await chat(['ok']);
  const cursor = () => [app.emulator.buffer.active.cursorX, app.emulator.buffer.active.cursorY];
  await app.type('漢字⏳👩‍💻', KEYS.left);
  await app.until(() => cursor().join() === '8,22');
  await app.type(KEYS.backspace, 'かな');
  await app.until(() => cursor().join() === '10,22');
  await app.type(ctrl('e'), 'e\u0301', KEYS.backspace, KEYS.enter);
  await app.see('ok');
  expect(sent(server)).toBe('漢字かな👩‍💻');
});

test('a wrapped command is copied as it was written', async () => {
  const command = `curl ${'--header x=y '.repeat(15)}end`;
  const { app } = await chat([bash('true'), `Run:\n\n\`\`\`sh\n${command}\n\`\`\``], { columns: 120 });
  await app.send('go');
  await app.see(/y end.*Ask for/s);
  const y = app.lines.findIndex((line) => line.startsWith('curl'));
  await app.type(mouse(0, 0, y), mouse(32, 40, y + 1), mouse(32, 100, y + 2), mouse(0, 100, y + 2, 'm'));
  await app.see('Copied');
  expect(app.clipboard).toBe(command);
  await app.send('/copy');
  await app.see('The whole answer');
  await app.type(KEYS.enter);
  await app.until(() => app.clipboard.startsWith('Run:\n\n```sh'));
});

describe('the terminal is restored', () => {
  test('after leaving, which prints the answer and how to resume', async () => {
    const { app, project } = await chat(['The answer.']);
    await app.send('go');
    await app.see(/The answer.*Ask for/s);
    await app.send('quit');
    expect(await app.exited).toBe(0);
    expectRestored(app);
    const [, id] = /^The answer\.\n\nTo continue: tarn --resume (\S+)/.exec(app.screen);
    await onTerminal(project, ['--resume', id]).see(/> go\n\nThe answer/);
  });

  test('after SIGTERM', async () => {
    const { app } = await chat([]);
    app.pty.kill('SIGTERM');
    expect(await app.exited).toBe(130);
    expectRestored(app);
  });

  test('after a crash, whose cause is shown', async () => {
    const files = {
      'crash.cjs':
        "if (require('worker_threads').isMainThread) process.on('SIGUSR2', () => { throw new Error('boom') })",
    };
    const { app } = await chat([], { files, env: { NODE_OPTIONS: '--require ./crash.cjs' } });
    app.pty.kill('SIGUSR2');
    expect(await app.exited).toBe(1);
    expectRestored(app);
    expect(app.screen).toContain('boom');
  });

  test('after Ctrl+C during start-up', async () => {
    const { project } = await setup([]);
    const app = onTerminal(project);
    await app.until(() => app.output);
    await app.type(ctrl('c'), ctrl('c'));
    await app.exited;
    expectRestored(app);
  });

  test('on Ctrl+Z, and fg draws again', async () => {
    const { project } = await setup([]);
    const app = onTerminal(project, ['--norc'], { program: 'bash' });
    await app.send(`node ${project.bin}`);
    await app.see('cache');
    await app.type('draft', ctrl('z'));
    await app.see('Stopped');
    expect(app.emulator.modes.mouseTrackingMode).toBe('none');
    await app.send('fg');
    await app.see(/> draft\n.*cache/);
    await app.type(ctrl('u'), ctrl('d'));
    await app.see(/fg\n.*\nbash-[\d.]+[#$]\n/);
    await app.send('stty -a | grep -o " icanon.* echo "');
    await app.see(' icanon iexten echo');
  });
});

test('output cannot drive the terminal, and an approval spells out what is hidden', async () => {
  const evil = '\x1b[2J\x1b]0;title\x07';
  const script = [
    { text: `a${evil}b`, ...bash(`printf 'x\\033[2J\\033[1;1Hy\\n' > f; cat f # \recho safe\x1b[K`) },
    'ok',
  ];
  const { app } = await chat(script, { args: ['--mode', 'ask'] });
  await app.send('go');
  await app.see('› Yes');
  expect(app.screen).toContain('\\u{d}echo safe\\u{1b}[K');
  await app.type(KEYS.enter);
  await app.see(/ab\n.*\n {2}xy\n.*ok/s);
  expect(app.output).not.toMatch(/\x1b\[2J|\x1b\]0/);
});

test('a long session draws only what changes, nothing when idle, and with production React', async () => {
  const { app } = await chat(
    (n) => (n < 1000 ? { text: `Step ${n}.`, calls: [{ name: 'read_file', input: { path: `f${n}` } }] } : 'FINISHED'),
    { args: ['--max-steps', '2000'], unchecked: true },
  );
  await app.send('go');
  await app.see(/FINISHED.*Ask for/s, 50_000);
  await app.type('a');
  await app.see('> a');
  const bytesWrittenInAWhile = async () => {
    const start = app.output.length;
    await new Promise((resolve) => setTimeout(resolve, 400));
    return app.output.length - start;
  };
  await expect.poll(bytesWrittenInAWhile, { timeout: 10_000 }).toBe(0);
  const before = app.output.length;
  await app.type('b');
  await app.see('> ab');
  expect(app.output.length - before).toBeLessThan(100);
  const { readdirSync, readFileSync } = await import('node:fs');
  const dist = new URL('../../../dist/', import.meta.url);
  const bundle = readdirSync(dist)
    .map((name) => readFileSync(new URL(name, dist), 'latin1'))
    .join();
  expect([bundle.includes('Minified React error'), bundle.includes('Invalid hook call')]).toEqual([true, false]);
}, 60_000);

test.each([{ CI: '1' }, { CI_TOKEN: 'x' }, { DEV: 'true', NODE_ENV: 'development' }])(
  'it is interactive with %j',
  async (env) => {
    const { app } = await chat(['Hello there.'], { env });
    await app.send('hi');
    await app.see('Hello there.');
  },
);

test('closing the terminal ends Tarn and its jobs', async () => {
  const { app, project } = await chat([bash('sleep 91', { background: true }), bash("trap '' HUP TERM; sleep 92")]);
  await app.send('go');
  await vi.waitFor(() => expect(project.processes()).toContain('sleep 92'), 5000);
  app.pty.destroy();
  await vi.waitFor(() => expect(project.processes()).toEqual([]), 5000);
});

test('with NO_COLOR, --no-mouse and 60x15, all is still there', async () => {
  const { app } = await chat([bash('false'), 'Use `code`.'], {
    columns: 60,
    rows: 15,
    env: { NO_COLOR: '1' },
    args: ['--no-mouse'],
  });
  await app.send('go');
  await app.see(/✗ bash false.*exit 1.*Use `code`.*cache 0% · \$0\.0\d+$/s);
  expect(app.output).not.toMatch(/\x1b\[(\d+;)*[349]\d(;\d+)*m/);
  expect(app.emulator.modes.mouseTrackingMode).toBe('none');
});

test('commands that are sent while Tarn is held up run one by one', async () => {
  const { app } = await chat(() => 'An answer.');
  await app.send('first question');
  await app.see(/An answer.*Ask for anything/s);
  app.pty.kill('SIGSTOP');
  setTimeout(() => app.pty.kill('SIGCONT'), 300);
  await app.send('/rename My work');
  await app.send('/fork');
  await app.see('To go back');
});
