import { bash, call, chat, ctrl, KEYS } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const RIGHT = '\x1b[C';
const idle = (app, text) => app.see(new RegExp(`${text}.*Ask for anything`, 's'));
const NUMBERS = `${Array.from({ length: 40 }, (_, n) => `line ${n + 1}`).join('\n')}\n`;
const edit = (old_str, new_str) => call('edit_file', { path: 'a.txt', old_str, new_str });

async function afterEdits(options = {}) {
  const script = [edit('line 2\n', 'two\n'), edit('line 30', 'thirty'), bash('echo new > b.txt'), 'Done.', 'Noted.'];
  const parts = await chat(script, { files: { 'a.txt': NUMBERS }, columns: 120, rows: 30, ...options });
  await parts.app.send('go');
  await idle(parts.app, 'Done');
  await parts.app.type(ctrl('x'));
  await parts.app.see(/› M a.txt.*hunk 1 of 2.*A b.txt/s);
  return parts;
}

test('/diff lists the edited files, and not the caches of a test run', async () => {
  const files = { '.gitignore': '__pycache__\n.pytest_cache\n', 'a.py': '1\n', 'b.py': '1\n', 'c.py': '1\n' };
  const caches = 'mkdir __pycache__ .pytest_cache; touch __pycache__/a.pyc .pytest_cache/README.md';
  const { app, project } = await chat([bash(`${caches}; sed -i s/1/2/ *.py`), 'Done.'], { files, rows: 30 });
  project.sh('git init -q');
  await app.send('go');
  await app.see(/changed a.py \+1 -1\n +1 - 1\n +1 \+ 2\n.*Done.*Ask for/s);
  await app.send('/diff');
  await app.see(/3 files · \+3 -3\n› M a.py.*\n {2}M b.py.*\n {2}M c.py.*\n── a.py/);
  await app.type(RIGHT);
  await app.see('── b.py');
});

test('a hunk is reverted on a key, and had back on another', async () => {
  const { app, project } = await afterEdits();
  await app.type('nx');
  await app.see('Reverted a hunk of a.txt');
  expect(project.read('a.txt')).toBe(NUMBERS.replace('line 2\n', 'two\n'));
  await app.type('u');
  await app.see(/30 \+ thirty.*Took back/s);
  expect(project.read('a.txt')).toContain('thirty');
  await app.type('u');
  await app.see('There is no revert to take back');
});

test('comments outlast the screen, and are sent as the next prompt with their lines', async () => {
  const { app, server } = await afterEdits();
  await app.type('vjcUse a');
  await app.see(/Comment on a.txt:2\n> Use a/);
  await app.send(' digit.');
  await app.see(/2 \+ two\n.*│ Use a digit/);
  await app.type(KEYS.esc, ctrl('x'));
  await app.see('s send 1 comment');
  await app.type('s');
  await idle(app, 'Noted');
  expect(JSON.stringify(server.requests.at(-1).body.messages.at(-1))).toContain(
    'a.txt:2\\n> -line 2\\n> +two\\nUse a digit.',
  );
});

test('a line leads to the step that changed it, and to its place in the editor', async () => {
  const { app, project } = await afterEdits({ env: { EDITOR: 'echo > opened' } });
  await app.type(KEYS.enter);
  await app.see(/Step 1 .*new_str/s);
  await app.type(KEYS.esc, 'n', 'e');
  await expect.poll(() => project.sh('cat opened || true')).toContain(`+30 ${project.path('a.txt')}`);
});

test('a file can be left out of an undo', async () => {
  const { app, project } = await afterEdits();
  await app.type(KEYS.esc);
  await app.send('/undo');
  await app.see('› Yes');
  await app.type(RIGHT, ' ');
  await app.see(/b.txt +left out/);
  await app.type(KEYS.enter);
  await idle(app, 'Restored a.txt');
  expect([project.read('a.txt'), project.read('b.txt')]).toEqual([NUMBERS, 'new\n']);
});

test('a diff of 20,000 lines is there to its end', async () => {
  const { app } = await chat([bash("seq -f 'row %g' 20000 > long"), 'Done.']);
  await app.send('go');
  await idle(app, 'Done');
  await app.type(ctrl('x'), '\x1b[F');
  await app.see('› 20000 + row 20000');
});

test("/review shows the subagent's report whole", async () => {
  const { app } = await chat([bash('echo 1 > f'), 'Done.', call('read_file', { path: 'f' }), 'One **fault** in f.']);
  await app.send('go');
  await idle(app, 'Done');
  await app.send('/review');
  await idle(app, 'review 1 changed file.*│ ● read_file f.*One fault in f');
});
