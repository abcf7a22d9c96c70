// Whatever random steps do in the default mode, they are refused or undone.
import { bash, call, embed, filesOf, GIT_IDENTITY, gitStateOf, setup, USERS } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { expect, test } from 'vitest';

/** Every path is relative, and stays in the project however its links lead. */
const PATHS = [
  'a',
  'b',
  'd',
  'd/a',
  'd/e',
  'd/e/f',
  "'x y'",
  'data',
  'data/rows',
  'data/large',
  'web',
  "$'caf\\xe9'",
  "$'./-n\\nl'",
];
const BEFORE = `mkdir -p d/e data web/node_modules/dep; echo data > .gitignore; echo node_modules >> .gitignore
  for f in a d/a d/e/f 'x y' data/rows web/package.json $'caf\\xe9' $'./-n\\nl'; do echo x > "$f"; done; ln -s d/a b
  head -c 3000000 /dev/zero > data/large
  git init -q; git add -A; git commit -qm one; git checkout -qb topic; echo topic > a; git commit -qam topic
  git checkout -q main; git gc -q; echo main > a; git commit -qam two; echo stashed > d/a; git stash -q`;

const GIT = [
  'git add -A',
  'git commit -qam step',
  'git commit -q --amend -m amended',
  'git checkout -q topic',
  'git checkout -qb new/branch',
  'git checkout -q --detach',
  'git merge topic',
  'git rebase topic',
  'git cherry-pick topic',
  'git reset -q --hard HEAD~1',
  'git stash -u',
  'git stash pop',
  'git stash clear',
  'git branch -D topic',
  'git tag -f mark',
  'git clean -fdq',
  'git pack-refs --all',
  'git reflog expire --expire=now --all; git gc -q --prune=now',
  'git worktree add -q --detach inner',
  'git init -q d',
  'rm -rf .git/refs .git/index',
  'grep -rlZ topic . | xargs -0 -n1 sed -i s/topic/other/',
];

const path = fc.constantFrom(...PATHS);
const fileCommand = fc
  .tuple(path, path, fc.nat(7))
  .chain(([p, q, n]) =>
    fc.constantFrom(
      `rm -rf ${p}`,
      `mkdir -p ${p}`,
      `printf 'x\\0\\377${n}' >> ${p}`,
      `mv -T ${p} ${q}`,
      `ln -sfnT ${q} ${p}`,
      `ln -f ${p} ${q}`,
      `chmod ${n}${n}0 ${p}`,
      `cp -a ${p} ${q}`,
      `rm -rf ${p}; echo x > ${p}`,
      `head -c 2500000 /dev/zero > ${p}`,
      `touch -r ${p} t; sed -i s/x/y/ ${p}; touch -r t ${p}; rm -f t`,
    ),
  );
const edit = fc
  .tuple(fc.constantFrom('a', 'd/a', 'd/new/file', 'data/rows'), fc.nat(9))
  .chain(([path, n]) =>
    fc.constantFrom(
      call('write_file', { path, content: `text ${n}\r\n` }),
      call('edit_file', { path, old_str: 'x', new_str: `x${n}`, replace_all: true }),
    ),
  );
const command = fc.oneof(fileCommand, fc.constantFrom(...GIT));
const step = fc.oneof(
  { weight: 5, arbitrary: fc.array(command, { minLength: 1, maxLength: 3 }).map((parts) => bash(parts.join('; '))) },
  { weight: 1, arbitrary: edit },
);

const RUNS = Number(process.env.UNDO_RUNS ?? 12);

test.each(USERS)(
  'as %s, undo restores every byte, mode, link and ref, and redo puts the files back',
  { timeout: RUNS * 10_000 },
  async (user) => {
    const { project, server } = await setup([], { user, files: GIT_IDENTITY, unchecked: true });
    project.sh(BEFORE);
    project.env.TARN_UNDO_KEEP_MB = '2';
    const { agent } = await embed(project);
    const state = () => [...filesOf(project), ...gitStateOf(project)];
    const withoutInstalls = (lines) => lines.filter((line) => !line.includes('node_modules'));
    const before = withoutInstalls(state());

    const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 5 }), async (steps) => {
      project.sh('mkdir -p web/node_modules/dep');
      const first = server.requests.length;
      server.script = (n) => [bash('echo > marker'), ...steps][n - first] ?? 'ok';
      await agent.prompt('go');
      const after = withoutInstalls(filesOf(project));
      const undo = async () => {
        const { conflicts, lost } = await agent.send({ type: 'undo' });
        expect([...conflicts, ...withoutInstalls(lost.map(({ path }) => path))]).toEqual([]);
        expect(withoutInstalls(state())).toEqual(before);
      };
      await undo();
      expect((await agent.send({ type: 'undo', redo: true })).conflicts).toEqual([]);
      expect(withoutInstalls(filesOf(project))).toEqual(after);
      await undo();
    });
    await fc.assert(property, {
      seed: Number(process.env.UNDO_SEED ?? user.length),
      numRuns: RUNS,
      endOnFailure: true,
    });
  },
);
