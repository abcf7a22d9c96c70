// In a large tree a step looks only where the kernel has reported a change. Nothing may be lost by that.
import { readFileSync, statSync } from 'node:fs';
import { bash, call, embed, filesOf, makeCalls, scratchProject, setup, start, USERS } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { redactor } from '../../base/redact.ts';
import { MAKE_LARGE_TREE, randomSteps, watchesOn } from '../test-tree.ts';
import { Workspace } from '../workspace.ts';
import { limitsFrom } from './limits.ts';
import { Store } from './store/store.ts';
import { Tracker } from './tracker.ts';
import { fingerprint } from './version.ts';

const QUEUE_LENGTH = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
/** The kernel merges an event with the one before it if they are alike, so two files take turns. */
const flood = (events: number) => `for ((i = 0; i < ${events / 2}; i++)); do echo >&3; echo >&4; done 3>x 4>y`;
const mapAndWrite = (path: string, text: string) =>
  `python3 -Sc "import mmap; f = open('${path}', 'r+b'); mmap.mmap(f.fileno(), 0)[:${text.length}] = b'${text}'"`;
const inodesOfBulk = (project) => Array.from({ length: 10 }, (_, n) => statSync(project.path(`bulk/${n}`)).ino);

/** With `watches` false, each of its walks looks at everything. */
async function trackerOf(project, watches = true) {
  const workspace = new Workspace({ root: project.cwd, home: project.home, redact: redactor([]) });
  const store = new Store(`${project.root}/store-${watches}/project`);
  store.open();
  const options = { limits: limitsFrom({}), git: undefined, ownFolders: [], regeneratedTest: () => () => false };
  const tracker = new Tracker(workspace, store, options);
  onTestFinished(() => {
    tracker.forget();
    store.close();
  });
  await tracker.takeSnapshot();
  if (!watches) tracker.lookout?.close();
  // The folders that were listed before the tree was known to be large get their watches now.
  await tracker.walk();
  const walk = async () => {
    const changes = await tracker.walk(watches);
    return changes.map(({ path, before, after }) => `${path}: ${fingerprint(before)} > ${fingerprint(after)}`).sort();
  };
  return { tracker, walk };
}

function largeProject(before = '') {
  const project = scratchProject();
  project.sh(`${MAKE_LARGE_TREE}; ${before}`);
  return project;
}

describe('a watched walk', () => {
  const RUNS = Number(process.env.WATCH_RUNS ?? 25);

  test('finds what a full walk finds, whatever random commands do', { timeout: RUNS * 2000 }, async () => {
    const project = largeProject();
    const watched = await trackerOf(project);
    const full = await trackerOf(project, false);
    const paths = [
      'a',
      'b',
      'd',
      'd/d',
      'd/e',
      'd/e/f',
      'g',
      'g/e',
      "'x y'",
      "$'caf\\xe9'",
      "$'caf\\xe9/e'",
      'bulk/3/7.c',
    ];
    const more = ['touch package.json; mkdir -p node_modules/dep', 'rm -rf node_modules', 'mkfifo a', 'chmod 750 .'];
    const property = fc.asyncProperty(randomSteps(paths, more), async (steps) => {
      project.sh('rm -rf a b d g aside; mkdir -p d/e g/e; for f in a d/e/f g/e/f; do echo $f > $f; done');
      expect(await watched.walk()).toEqual(await full.walk());
      for (const step of steps) {
        project.sh(step);
        // A name that comes and goes within one step leaves no trace of a write through it.
        if (/ln -f .*(rm|mv|ln) /.test(step)) await watched.tracker.lookout?.sweepSince(performance.now());
        expect(await watched.walk()).toEqual(await full.walk());
      }
    });
    await fc.assert(property, { seed: Number(process.env.WATCH_SEED ?? 1), numRuns: RUNS, endOnFailure: true });
    expect(watchesOn(inodesOfBulk(project))).toBe(10);
  });

  test('loses nothing when the queue overflows, also if the events were for another tree of the thread', async () => {
    const noisy = largeProject();
    const quiet = largeProject();
    const ofNoisy = await trackerOf(noisy);
    const ofQuiet = await trackerOf(quiet);
    // This thread reads no events while it waits for a command.
    noisy.sh(`${flood(QUEUE_LENGTH + 100)}; echo late > bulk/1/1.c`);
    quiet.sh('echo late > bulk/2/2.c');
    expect(await ofNoisy.walk()).toContainEqual(expect.stringMatching(/^bulk\/1\/1.c/));
    expect(await ofQuiet.walk()).toEqual([expect.stringMatching(/^bulk\/2\/2.c/)]);
    expect(watchesOn(inodesOfBulk(quiet))).toBe(10);
  });

  test('loses nothing when the queue is filled by a folder that has been moved away', async () => {
    const project = largeProject();
    const { walk } = await trackerOf(project);
    project.sh(`mv bulk/0 ../tmp/away; (cd ../tmp/away; ${flood(QUEUE_LENGTH + 100)}); echo late > bulk/1/1.c`);
    expect(await walk()).toContainEqual(expect.stringMatching(/^bulk\/1\/1.c/));
  });

  test('ends up right after walks that ran while folders came, moved and went', async () => {
    const project = largeProject();
    const { tracker, walk } = await trackerOf(project);
    const churn =
      'for i in {1..40}; do mkdir -p n$i/a/b; echo $i > n$i/a/b/f; mv n$i/a m$i; echo > m$i/b/g; rm -rf m$((i - 3)); done';
    let isRunning = true;
    void project.startProgram('bash', ['-c', churn]).done.then(() => (isRunning = false));
    while (isRunning) await walk();
    await walk();
    const paths = [...(tracker.tree?.entries() ?? [])].map(([path]) => path);
    expect(paths.sort()).toEqual(project.sh("echo .; find . -mindepth 1 -printf '%P\\n'").split('\n').sort());
  });

  test('gives its watches back', async () => {
    const project = largeProject();
    const { tracker } = await trackerOf(project);
    tracker.forget();
    await expect.poll(() => watchesOn(inodesOfBulk(project))).toBe(0);
  });

  test('is not used in a small tree', async () => {
    const project = scratchProject({ 'src/a': 'a' });
    await trackerOf(project);
    expect(watchesOn([statSync(project.cwd).ino, statSync(project.path('src')).ino])).toBe(0);
  });
});

describe('a change without an event', () => {
  // The data is older and smaller than enough other files not to count as recent.
  const before = `echo original > data; ${MAKE_LARGE_TREE}; for f in bulk/[01]/*; do seq 9 > $f; done; sleep 0.06`;
  const warmUp = 'echo > first';

  test.each(USERS)("is undone if %s's command wrote through a memory map", async (user) => {
    const { project, agent, events } = await makeCalls([warmUp, mapAndWrite('data', 'MAPPED'), 'echo > last'], {
      before,
      user,
    });
    expect(project.read('data')).toBe('MAPPEDal\n');
    const { callId } = events.filter(({ type }) => type === 'tool_call')[1];
    expect(await agent.send({ type: 'diff', callId })).toMatchObject([{ path: 'data' }]);
    expect((await agent.send({ type: 'undo' })).conflicts).toEqual([]);
    expect(project.read('data')).toBe('original\n');
  });

  test('is undone if it was found while the model wrote its answer', async () => {
    const answer = { text: 'All done. '.repeat(20), overMs: 1500 };
    const { project, agent } = await makeCalls([warmUp, mapAndWrite('data', 'MAPPED'), answer], { before });
    expect((await agent.send({ type: 'undo' })).conflicts).toEqual([]);
    expect(project.read('data')).toBe('original\n');
  });

  test("is still the command's if an edit meets it first", async () => {
    const edit = call('edit_file', { path: 'data', old_str: 'al', new_str: '!' });
    const { project, agent } = await makeCalls([warmUp, mapAndWrite('data', 'MAPPED'), edit], { before });
    expect(project.read('data')).toBe('MAPPED!\n');
    await agent.send({ type: 'undo' });
    expect(project.read('data')).toBe('original\n');
  });

  test('is undone if a command wrote through a hard link and removed that', async () => {
    const { project, agent } = await makeCalls([warmUp, 'ln data twin; echo more >> twin; rm twin'], { before });
    await agent.send({ type: 'undo' });
    expect(project.read('data')).toBe('original\n');
  });

  test('is kept if the user made it between turns', async () => {
    const { project, agent } = await start([bash(warmUp), 'ok', bash('rm data'), 'ok'], { before });
    await agent.prompt('one');
    project.sh(mapAndWrite('data', 'USERS'));
    await agent.prompt('two');
    await agent.send({ type: 'undo' });
    expect(project.read('data')).toBe('USERSnal\n');
  });

  test('is kept if the user made it between steps, through a hard link outside', async () => {
    const steps = [warmUp, (project) => project.sh('echo mine >> ../home/link'), 'rm data'];
    const { project, agent } = await makeCalls(steps, { before: `touch data; ln data ../home/link; ${before}` });
    await agent.send({ type: 'undo' });
    expect(project.read('data')).toBe('original\nmine\n');
  });

  test.each([
    'rm data',
    'echo more >> data',
    'cd bulk; mv 0/0.c ../data',
    'ln -sf data link; sed -i --follow-symlinks s/n/m/ ./da*',
    'rm -r deep',
    'ls -d d* | xargs rm -r',
    'git reset -q --hard; git clean -qfd',
    `python3 -Sc "import os; os.remove('da' + 'ta')"`,
    'name=data; echo > $name',
    'rm() { command rm data; }; rm first',
    'sed -i s/n/m/ ../*/data',
    'mkdir new; cd new; rm ../data',
  ])('is kept if the user made it just before `%s`', async (command) => {
    const files = ['data', 'deep/down/data'];
    const byUser = (project) => project.sh(`${files.map((file) => mapAndWrite(file, 'USERS')).join('; ')}; sleep 0.05`);
    const { project, agent } = await makeCalls([warmUp, byUser, command], {
      files: { 'deep/down/data': 'original\n' },
      before: `${before}; git init -q; git add data; git commit -qm one`,
    });
    await agent.send({ type: 'undo' });
    expect(files.map((file) => project.read(file))).toEqual(['USERSnal\n', 'USERSnal\n']);
  });

  test('is left alone by undo if the user made it between steps', async () => {
    const byUser = (project) => project.sh(`${mapAndWrite('data', 'USERS')}; sleep 0.05`);
    const { project, agent } = await makeCalls([warmUp, byUser, 'echo > last'], { before });
    await agent.send({ type: 'undo' });
    expect(project.read('data')).toBe('USERSnal\n');
  });
});

describe('in a user namespace', () => {
  const WORK = 'echo new > bulk/1/1.c; mv bulk/2 moved; rm -r bulk/3; mkdir -p made/here; echo > made/here/file';

  /** Has Tarn do some work and undo it after `prelude`. Gives the number of its watches on the tree's folders. */
  async function watchesAfter(prelude: string, meanwhile = 'true'): Promise<number> {
    const { project, server } = await setup([]);
    project.sh(MAKE_LARGE_TREE);
    const filesBefore = filesOf(project);
    const inodes = inodesOfBulk(project);
    const script = `${prelude}; exec "$0" "$1" -p go --mode full`;
    const tarn = project.startProgram('unshare', ['-Urm', 'bash', '-ec', script, project.node, project.bin]);
    let watches = Number.NaN;
    server.script = (n) => {
      if (n === 2) watches = watchesOn(inodes, tarn.pid);
      return [bash(`echo > first; ${meanwhile}`), bash(WORK)][n] ?? 'ok';
    };
    expect(await tarn.done).toMatchObject({ code: 0 });
    expect(await project.run(['undo'])).toMatchObject({ code: 0 });
    expect(filesOf(project)).toEqual(filesBefore);
    return watches;
  }

  // This file is the namespace's own, and leaves the machine's limit as it is.
  const limit = (watches: number) => `echo ${watches} > /proc/sys/user/max_inotify_watches`;

  test('with the usual limit, Tarn watches', async () => {
    expect(await watchesAfter('true')).toBeGreaterThan(5);
  });

  test('with no watches to be had, it walks', async () => {
    expect(await watchesAfter(limit(0))).toBe(0);
  });

  test('it leaves half of the watches to other programs', async () => {
    const watches = await watchesAfter(limit(8));
    expect(watches).toBeGreaterThan(0);
    expect(watches).toBeLessThanOrEqual(4);
  });

  test('it gives all of its watches up when none are left', async () => {
    expect(await watchesAfter('true', limit(1))).toBe(0);
  });

  test('it does not rely on events from a kind of disk that it does not know to be local', async () => {
    const { project, server } = await setup([]);
    const script = `mount -t ramfs none "$PWD"; cd "$PWD"; ${MAKE_LARGE_TREE}; exec "$0" "$1" -p go --mode full`;
    server.script = [
      bash('echo > a'),
      bash('echo > bulk/1/1.c; cat /proc/[0-9]*/fdinfo/* 2>&- | grep -c ^inotify'),
      'ok',
    ];
    await project.startProgram('unshare', ['-Urm', 'bash', '-ec', script, project.node, project.bin]).done;
    expect(server.toolResults[1]).toMatch(/^0\n.*bulk\/1\/1\.c/s);
  });
});

test('each of several sessions in one process undoes its own work', async () => {
  const sessions = [0, 1, 2, 3].map(async (n) => {
    const { project } = await setup([
      bash('echo > first'),
      bash(`echo ${n} > bulk/${n}/0.c; ${flood(n * 6000)}`),
      'ok',
    ]);
    project.sh(MAKE_LARGE_TREE);
    const filesBefore = filesOf(project);
    const { agent } = await embed(project, { mode: 'full' });
    await agent.prompt('go');
    expect(project.read(`bulk/${n}/0.c`)).toBe(`${n}\n`);
    await agent.send({ type: 'undo' });
    expect(filesOf(project)).toEqual(filesBefore);
  });
  await Promise.all(sessions);
});
