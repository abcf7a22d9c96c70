// An undo that is cut short is finished by the next.
import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { bash, filesOf, GIT_IDENTITY, gitStateOf, scratchProject, setup, USERS } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Store } from '../store/store.ts';
import { applyChanges, stagingPath } from './apply.ts';

const BEFORE = `mkdir -p data src web/node_modules/dep; echo '{}' > web/package.json; echo dep > web/node_modules/dep/index.js
  for n in $(seq 300); do echo "row $n" > data/$n.csv; echo "line $n" > src/$n.txt; done; chmod 555 data; ln -s src link
  git init -q; git add src; git commit -qm one; git gc -q`;
const WRECK = `chmod 755 data; rm -r data link; mkdir link; echo file > data; for f in src/*; do echo more >> $f; done; mv web site
  git checkout -qb other; git commit -qam two`;

/** Runs `on-small-disk.sh`, with the project's folder on a disk that only it can see. Gives what it printed. */
async function onSmallDisk(project, bytes) {
  const mount = ['--dev-bind', '/', '/', '--size', String(bytes), '--tmpfs', project.cwd, '--chdir', project.cwd];
  return (await project.startProgram('bwrap', [...mount, 'bash', '../on-small-disk.sh']).done).stdout;
}

test("a command that fills the store's own disk is still recorded and undone", async () => {
  const { project } = await setup([bash('rm precious; cat /dev/zero > flood'), 'ok']);
  const tarn = `${project.node} ${project.bin}`;
  project.write({
    '../on-small-disk.sh': `export XDG_DATA_HOME=$PWD/data; mkdir work; cd work; echo kept > precious
      ${tarn} -p go --mode full; ${tarn} undo > /dev/null; echo "undo: $?"; ls -A; cat precious`,
  });
  expect(await onSmallDisk(project, 8_000_000)).toBe('ok\nundo: 0\nprecious\nkept\n');
});

test('a file that was left with its content and without its mode is finished', () => {
  const project = scratchProject({ file: 'old' });
  const store = new Store(project.path('../store/project'));
  store.open();
  const ref = store.put(Buffer.from('old'));
  project.sh(`cp file ${stagingPath(project.path('file'))}; chmod 600 file`);
  applyChanges(store, project.cwd, [
    { path: 'file', before: { type: 'file', mode: 0o600, ref }, after: { type: 'file', mode: 0o644, ref } },
  ]);
  expect(project.sh('ls -A; stat -c %a file')).toBe('file\n644');
});

describe.each(USERS)('as %s', (user) => {
  test('killed at any instant, it is finished by the next, and the turn before stays', async () => {
    const { project } = await setup([bash('touch earlier'), 'ok', bash(WRECK), 'ok'], { user, files: GIT_IDENTITY });
    const state = () => [...filesOf(project), ...gitStateOf(project)];
    project.sh(BEFORE);
    await project.run(['-p', 'first']);
    const states = { undone: state(), redone: [] };
    await project.run(['-c', '-p', 'second']);
    states.redone = state();
    const [journal] = project.journalPaths();
    const count = (text) => readFileSync(journal, 'utf8').split(text).length;
    const ended = () => count('"reverses"') - count('"undo_start"');

    /** Kills it once it has begun and `spins` turns of the event loop have passed. False if it had ended by then. */
    async function cutShort(args, signal, spins) {
      const [begun, endedBefore] = [count('"undo_start"'), ended()];
      const child = project.start(args);
      while (child.exitCode === null && count('"undo_start"') === begun) await setImmediate();
      for (let spin = 0; spin < spins; spin++) await setImmediate();
      child.kill(signal);
      await child.done;
      return ended() === endedBefore;
    }

    let cuts = 0;
    const instants = fc.sample(fc.tuple(fc.constantFrom('SIGKILL', 'SIGINT'), fc.nat(100)), { seed: 7, numRuns: 4 });
    for (const [round, [signal, percent]] of instants.entries()) {
      const [args, wanted] = round % 2 ? [['undo', '--redo'], states.redone] : [['undo'], states.undone];
      if (await cutShort(args, signal, percent * 100)) {
        cuts++;
        const { code, stdout } = await project.run(args);
        expect([code, stdout]).toEqual([0, expect.stringContaining('cut short')]);
      }
      expect(state(), `round ${round}`).toEqual(wanted);
    }
    expect(cuts).toBeGreaterThan(0);
  });

  test('stopped by a full disk, it says so, and is finished once there is room', async () => {
    const script = [bash('touch earlier'), 'ok', bash('rm -r data'), 'ok'];
    const { project } = await setup(script, { user });
    const tarn = `${project.node} ${project.bin}`;
    project.write({
      '../on-small-disk.sh': `mkdir data; for n in $(seq 40); do head -c 20000 /dev/urandom > data/$n; done; sha1sum data/* > ../sums
        ${tarn} -p first --mode full; ${tarn} -c -p second --mode full
        head -c 700000 /dev/zero > ballast
        ${tarn} undo > ../first; echo "first: $?"
        rm ballast
        ${tarn} undo > /dev/null; echo "second: $?"
        sha1sum --quiet -c ../sums; ls -A . | xargs; ls -A data | wc -l`,
    });
    expect(await onSmallDisk(project, 1_000_000)).toBe('ok\nok\nfirst: 1\nsecond: 0\ndata earlier\n40\n');
    expect(project.read('../first')).toMatch(/the disk is full.*Free some space, and run the undo again/s);
  });
});
