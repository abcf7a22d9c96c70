// How the store grows, and what pruning spares.
import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { bash, embed, filesOf, scratchProject, setup, USERS } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { NewestTurn } from './newest-turn.ts';
import { prune } from './prune.ts';
import { Store } from './store.ts';

const NOTHING_IN_USE = { projects: [], paths: new Set<string>() };
const DAY_MS = 86_400_000;

const storedBytes = (project) => Number(project.sh('cat ~/.local/share/tarn/checkpoints/*/packs/* | wc -c'));

/** Projects of one store, each with 1,000 bytes that were last used this many days ago. */
function projectsUsed(...daysAgo) {
  const scratch = scratchProject();
  return daysAgo.map((days, n) => {
    const store = new Store(scratch.path(`store/project-${n}`));
    store.open();
    const ref = store.put(Buffer.alloc(1000, n));
    store.close();
    const then = new Date(Date.now() - days * DAY_MS);
    for (const pack of readdirSync(`${store.folder}/packs`)) utimesSync(`${store.folder}/packs/${pack}`, then, then);
    return { store, ref, root: scratch.cwd, isKept: () => Boolean(store.get(ref)) };
  });
}

test('past the limit, the least recently used goes first', () => {
  const projects = projectsUsed(2, 3, 1, 0);
  prune(projects[3].store, 2500, NOTHING_IN_USE);
  expect(projects.map(({ isKept }) => isKept())).toEqual([false, false, true, true]);
});

test('what has been unused for 30 days goes', () => {
  const projects = projectsUsed(31, 29);
  prune(projects[1].store, 1e9, NOTHING_IN_USE);
  expect(projects.map(({ isKept }) => isKept())).toEqual([false, true]);
});

test("a project's newest turn stays for as long as its folder does", () => {
  const [old, current] = projectsUsed(400, 0);
  new NewestTurn(old.store, old.root).holdStep('turn', [old.ref], []);
  prune(current.store, 1, NOTHING_IN_USE);
  expect(old.isKept()).toBe(true);
  const inScratch = `${old.root}/gone`;
  new NewestTurn(old.store, inScratch).holdStep('later turn', [old.ref], []);
  prune(current.store, 1, NOTHING_IN_USE);
  expect(old.isKept()).toBe(false);
});

test.each(USERS)('as %s, a turn that writes many times the limit can still be undone', async (user) => {
  const rewrite = (n) => bash(`echo ${n} | cat - /dev/zero | head -c 1200000 > model.bin`);
  const script = [...Array.from({ length: 11 }, (_, n) => rewrite(n)), 'ok'];
  const { project } = await setup(script, { user, files: { 'model.bin': Buffer.alloc(1_200_000, 7) } });
  project.env.TARN_UNDO_STORE_MB = '3';
  const before = filesOf(project);
  await project.run(['-p', 'go']);
  expect(storedBytes(project)).toBeLessThan(4 * 2 ** 20);
  expect((await project.run(['undo'])).code).toBe(0);
  expect(filesOf(project)).toEqual(before);
});

test('a later session adds only what has changed', async () => {
  const { project } = await setup((n) => (n % 2 ? 'ok' : bash(`echo ${n} > changed`)));
  project.sh('mkdir src; for n in $(seq 1000); do echo $n > src/$n; done; sleep 0.1');
  await project.run(['-p', 'one']);
  const afterFirst = storedBytes(project);
  await project.run(['-p', 'two']);
  expect([afterFirst > 100_000, storedBytes(project) - afterFirst < 2000]).toEqual([true, true]);
});

test('files are kept again if the store loses them during a session', async () => {
  const { project } = await setup([bash('touch a'), 'ok', bash('rm precious'), 'ok'], { files: { precious: '1' } });
  const { agent } = await embed(project);
  await agent.prompt('one');
  project.sh('rm ~/.local/share/tarn/checkpoints/*/packs/*');
  await agent.prompt('two');
  await agent.send({ type: 'undo' });
  expect(existsSync(project.path('precious'))).toBe(true);
});

test('content that the store has damaged is never restored as if it were whole', async () => {
  const { project } = await setup([bash('echo > big'), 'ok'], { files: { big: Buffer.alloc(2 ** 20, 1) } });
  await project.run(['-p', 'go']);
  project.sh('printf x | dd conv=notrunc status=none of=$(find ~/.local/share/tarn/checkpoints/*/packs -size 1024k)');
  expect(await project.run(['undo'])).toMatchObject({ code: 1, stdout: expect.stringContaining('Cannot restore big') });
});
