import { appendFileSync, existsSync } from 'node:fs';
import { attempting, embed, filesOf, gitStateOf, setup, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const FILES = {
  '.gitignore': '*.log\ndev.db\n',
  'app.log': 'started\n',
  'dev.db': 'rows\n',
  'src/a.txt': 'a\n',
  'src/deep/b.txt': 'b\n',
  plain: 'a file\n',
  '../outside/c.txt': 'c\n',
};
const BEFORE = `ln -s src inner; ln -s ../outside outer; ln -s $PWD/src absolute; chmod 775 src
  git init -q; git add -A; git commit -qm one`;

/** One attempt runs `work`. `meanwhile` is what the user does once its copy has been made. */
async function win(work: string, { user = undefined, before = '', meanwhile = undefined, verify = undefined } = {}) {
  const script = attempting({ usual: [work] });
  const { project } = await setup(
    (n, body) => {
      if (n === 1) meanwhile?.(project);
      return script(n, body);
    },
    { files: FILES, user },
  );
  project.sh(`${BEFORE}\n${before}`);
  const atFirst = { files: filesOf(project), git: gitStateOf(project) };
  const { agent } = await embed(project);
  const result = await agent.send({ type: 'attempts', task: 'go', attempts: 1, verify });
  return { project, agent, result, atFirst };
}

describe('what git ignores', () => {
  const GLOBAL_RULES = "echo > .gitignore; mkdir -p ~/.config/git; echo '*.db' > ~/.config/git/ignore";

  test("is no conflict when the user's server writes to it meanwhile", async () => {
    const meanwhile = (project) => appendFileSync(project.path('app.log'), 'served\n');
    const { project, result } = await win('echo tested >> app.log; echo new > src/a.txt', { meanwhile });
    expect(result.status).toBe('done');
    expect([project.read('src/a.txt'), project.read('app.log')]).toEqual(['new\n', 'started\nserved\n']);
  });

  test.each([
    ['emptied', ': > dev.db', ''],
    ['deleted', 'rm dev.db', ''],
    ['emptied, and no longer ignored', ': > .gitignore; : > dev.db', ''],
    ['emptied, and only a global rule ignores', ': > dev.db', GLOBAL_RULES],
    ['made, and only a global rule ignores', 'echo new > new.db', GLOBAL_RULES],
  ])('is left alone and named, if the winner has %s it', async (_, work, before) => {
    const { project, result } = await win(`${work}; echo new > src/a.txt`, { before });
    expect([project.read('src/a.txt'), project.read('dev.db')]).toEqual(['new\n', 'rows\n']);
    expect([result.text, existsSync(project.path('new.db'))]).toEqual([
      expect.stringContaining('.db (ignored)'),
      false,
    ]);
  });

  test('is applied if git tracks it all the same', async () => {
    const { project } = await win('echo new > app.log', { before: 'git add -f app.log' });
    expect(project.read('app.log')).toBe('new\n');
  });
});

test("a winner's branch and commit are named, and its files arrive uncommitted", async () => {
  const work =
    'git checkout -qb fix/it; echo new > src/a.txt; git -c user.name=a -c user.email=a@localhost commit -qam one';
  const { project, result } = await win(work);
  expect(result).toMatchObject({ status: 'done', text: expect.stringContaining('Its work in git (fix/it)') });
  expect(project.sh('git status --short; git branch --list "fix/*"')).toBe(' M src/a.txt');
});

describe.each(USERS)('as %s', (user) => {
  test('modes that close a folder are applied as modes, and delete nothing', async () => {
    const { project, result } = await win('echo new > plain; chmod -R 644 src 2>/dev/null; true', {
      user,
      verify: 'true',
    });
    expect(result.status).toBe('done');
    expect(project.sh('stat -c %a src; chmod -R u+X src; cat src/a.txt src/deep/b.txt')).toBe('644\na\nb');
  });

  test('links and a file that became folders, and a folder that became a file, are applied and undone', async () => {
    const work = `for each in inner outer absolute plain; do rm $each; mkdir -p $each/deep; echo new > $each/deep/b.txt; done
      rm -r src/deep; echo new > src/deep`;
    const { project, agent, result, atFirst } = await win(work, { user, verify: 'true' });
    expect(result.status).toBe('done');
    expect(project.sh('cat {inner,outer,absolute,plain}/deep/b.txt src/deep; ls ../outside')).toBe(
      `${'new\n'.repeat(5)}c.txt`,
    );
    await agent.send({ type: 'undo' });
    expect({ files: filesOf(project), git: gitStateOf(project) }).toEqual(atFirst);
  });
});

test('nothing is written through a link that the user has put in place of a folder meanwhile', async () => {
  const meanwhile = (project) => project.sh('rm -r src/deep; ln -s ../../outside src/deep');
  const { project, result } = await win('echo new > src/deep/new.txt', { meanwhile });
  expect([result.status, existsSync(project.path('../outside/new.txt'))]).toEqual(['failed', false]);
});

test("a folder with the user's ignored files in it is not replaced, and nothing else is applied", async () => {
  const before = 'echo mine > src/deep/mine.log';
  const { project, result, atFirst } = await win('echo new > plain; rm -r src/deep; echo new > src/deep', { before });
  expect(result).toMatchObject({ status: 'failed', text: expect.stringContaining('src/deep cannot be written') });
  expect(filesOf(project)).toEqual(atFirst.files);
});
