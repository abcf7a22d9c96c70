import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { bash, call, makeCalls, USERS } from '@tarn/testkit/vitest';
import { describe, expect, onTestFinished, test } from 'vitest';

const IDENTITY = { '../home/.gitconfig': '[user]\nname = a\nemail = a@localhost\n' };
const REPOSITORY = 'git init -qb main; git add -A; git commit -qm one --allow-empty';

async function usersLogInTmp(): Promise<string> {
  const folder = mkdtempSync('/tmp/tarn-test-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await chmod(folder, 0o755);
  writeFileSync(`${folder}/build.log`, 'built\n');
  return `${folder}/build.log`;
}

describe.each(USERS)('as %s', (user) => {
  test("a file of the user's in /tmp is shown to a command that may read it, and explained to one that misses it", async () => {
    const log = await usersLogInTmp();
    const other = await usersLogInTmp();
    const { told } = await makeCalls([call('read_file', { path: log }), `tail ${log}`, `sh -c "tail ${other}"`], {
      user,
      options: { allow: [`read(${log})`] },
    });
    expect(told).toEqual(['1\tbuilt', 'built', expect.stringContaining(`readable: ["${other}"]`)]);
  });

  test("an unsandboxed command is told where a file in the sandbox's /tmp is", async () => {
    const name = `/tmp/tarn-test-${process.pid}-${user}`;
    const { told } = await makeCalls([`echo x > ${name}`, bash(`sh ${name}`, { needs: 'unsandboxed' })], {
      user,
      options: { allow: ['needs(unsandboxed)'] },
    });
    expect(told[1]).toMatch(new RegExp(`exists only inside the sandbox. Outside it, the same file is /\\S+${name}`));
  });

  test('a commit that is signed with an SSH key fails with a hint', async () => {
    const signing = 'git config gpg.format ssh; git config user.signingkey ~/.ssh/id; git config commit.gpgsign true';
    const { told } = await makeCalls(['git commit -m two --allow-empty'], {
      user,
      files: IDENTITY,
      before: `${REPOSITORY}; mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id; ${signing}`,
    });
    expect(told[0]).toMatch(/signs with a key that the sandbox hides.*needs: "unsandboxed"/);
  });

  test("hidden and read-only paths are explained whatever the program's words", async () => {
    const tries = (action: string, path: string) =>
      `sh -c '${action} "$0" 2>/dev/null || { echo "Fehler: $0"; exit 1; }' ${path}`;
    const { told } = await makeCalls(
      [tries('cat', 'data/set.csv'), tries('touch', '$PWD/../beside'), tries('cat', '~/absent')],
      {
        user,
        files: { '../home/datasets/set.csv': 'a' },
        before: 'ln -s ~/datasets data',
      },
    );
    expect(told).toEqual([
      expect.stringMatching(/datasets\/set.csv exists, but the sandbox hides it.*readable/),
      expect.stringMatching(/beside is read-only in the sandbox.*unsandboxed/),
      expect.stringMatching(/\[Exit code 1\.\]$/),
    ]);
  });

  test('read-only mode runs any command, and none changes the workspace', async () => {
    const { told, project, result } = await makeCalls(
      [
        'node test/x.js',
        "git log --format=%s && awk 'NR==3' f",
        'echo x > f; rm -r test; git tag t',
        'cp f "$TMPDIR" && echo copied',
      ],
      {
        user,
        files: { 'test/x.js': 'console.log("passed")', f: '1\n2\n3\n' },
        before: REPOSITORY,
        options: { mode: 'read-only' },
      },
    );
    expect(result.denied).toEqual([]);
    expect(told).toEqual([
      'passed',
      'one\n3',
      expect.stringContaining('In read-only mode a command cannot write'),
      'copied',
    ]);
    expect(project.sh('git status --porcelain; git tag')).toBe('');
  });

  test('a file tool and a command get the same answer about a path outside the workspace', async () => {
    const both = (path: string) => [call('read_file', { path }), `sed -n 1p ${path}`];
    const { told } = await makeCalls([...both('/usr/lib/os-release'), ...both('~/notes'), ...both('../beside')], {
      user,
      files: { '../home/notes': 'a', '../beside': 'a' },
    });
    expect(told.map((text) => text.startsWith('Denied'))).toEqual([false, false, true, true, true, true]);
  });

  test('a path that a rule guards cannot be moved away with its folder', async () => {
    const { told, project } = await makeCalls(['mv config x', 'git mv f config/f', 'mv f config && mv data moved'], {
      user,
      files: { f: '', 'config/keys/a': '', 'data/a.sqlite': '' },
      before: 'git init -q; git add f',
      options: { deny: ['read(config/keys/**)', 'read(*.sqlite)'] },
    });
    const pinned = expect.stringContaining('config holds a file that the sandbox guards');
    expect(told.slice(0, 2)).toEqual([pinned, pinned]);
    expect(project.sh('ls . config')).toBe('.:\nconfig\nmoved\n\nconfig:\nf\nkeys');
  });

  test('moving or removing a submodule is not started', async () => {
    const add = 'git -c protocol.file.allow=always submodule -q add ../library vendor/library; git commit -qm two';
    const { told, project } = await makeCalls(
      ['git mv vendor/library lib', 'git mv vendor third', 'git rm -r vendor', 'git mv f vendor'],
      {
        user,
        files: { ...IDENTITY, f: '', '../library/f': '' },
        before: `(cd ../library; ${REPOSITORY}); ${REPOSITORY}; ${add}`,
      },
    );
    expect(told.map((text) => /^Not run.*unsandboxed/.test(text))).toEqual([true, true, true, false]);
    expect(project.sh('git status --porcelain')).toBe('R  f -> vendor/f');
  });
});

test("a failure that is not the sandbox's gets no hint", async () => {
  const { told } = await makeCalls(['node -e "require(\'/usr/lib/absent\')"', 'cat /etc/absent', 'ls /tmp; false']);
  expect(told.join()).not.toContain('sandbox');
});

test('a program whose settings are hidden is named once, although it succeeded without them', async () => {
  const { told } = await makeCalls(['sort /dev/null', 'sort /dev/null'], { files: { '../home/.sortrc': 'a' } });
  expect(told).toEqual([expect.stringContaining('.sortrc exists, but the sandbox hides it'), '(no output)']);
});

test('a write beside a workspace in the home folder fails, and does not vanish', async () => {
  const { project, server } = await makeCalls([], { files: { '../home/code/app/f': '', '../home/code/other/f': '' } });
  const replies = [bash('touch ../beside'), bash('ls ..'), 'ok'];
  server.script = () => replies.shift();
  await project.run(['-p', 'go', '--working-dir', `${project.home}/code/app`]);
  expect(server.toolResults).toEqual([
    expect.stringContaining('beside is read-only in the sandbox'),
    expect.stringMatching(/^app\n.*shows only the workspace and toolchains/),
  ]);
});

test('a shell that was left in a hidden folder starts again in the workspace', async () => {
  const { told } = await makeCalls([bash('cd ~/notes', { needs: 'unsandboxed' }), 'echo here'], {
    files: { '../home/notes/a': '' },
    options: { allow: ['needs(unsandboxed)'] },
  });
  expect(told[1]).toMatch(/^here\n.*is hidden by the sandbox/);
});

test('with no sandbox, read-only mode names the part that it refuses', async () => {
  const { told } = await makeCalls(["git log && awk 'NR==3' f"], { sandbox: false, options: { mode: 'read-only' } });
  expect(told[0]).toContain('`awk NR==3 f`');
});

test('a word that names a folder by chance raises no question', async () => {
  const { result } = await makeCalls([
    'echo a/b | cut -d / -f 1',
    'grep -r / . ; grep -r absent /tmp',
    'head -1 /proc/self/status',
  ]);
  expect(result.denied).toEqual([]);
});

test('a program that is installed for the user is said to be private', async () => {
  const { told } = await makeCalls(['(cd; cp /bin/true .cargo/bin/tool)'], {
    files: { '../home/.cargo/bin/cargo': '' },
  });
  expect(told[0]).toContain('.cargo/bin is there for later commands in this project, but the user does not see it');
});

test('a write to what a rule hides is put down to the rule, with no offer to lift the sandbox', async () => {
  const { told } = await makeCalls(['git reset --hard'], {
    files: { 'private/a': 'a' },
    before: REPOSITORY,
    options: { deny: ['read(private)'] },
  });
  expect(told[0]).toMatch(/\[A rule of the user's hides private\/a\.\]$/);
});

test('in ask mode, a command that no rule can cover names the mode that keeps the sandbox', async () => {
  const { told } = await makeCalls(['sh -c "$SCRIPT"'], { options: { mode: 'ask' } });
  expect(told[0]).toContain('--mode auto allows it');
});

test('a pattern that only something hidden would match is explained', async () => {
  const { told } = await makeCalls(['sh -c "cat v*/k*"', 'sh -c "cat $HOME/Doc*/*.txt"', 'sh -c "cat x*/k*"'], {
    files: { 'vault/key': 'a', '../home/Documents/plan.txt': 'b' },
    options: { deny: ['read(vault)'] },
  });
  expect(told[0]).toContain("A rule of the user's hides vault/key");
  expect(told[1]).toMatch(/Documents\/plan.txt exists, but the sandbox hides it/);
  expect(told[2]).not.toContain('hides');
});
