// What is kept, what is left to the tools that make it, and what is read-only since it is neither.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { bash, call, embed, filesOf, setup, start, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test, vi } from 'vitest';
import { fewestGuards } from './guarded.ts';

const KB = 1024;
const CLEAN = { conflicts: [], lost: [] };
const CACHE_TAG = 'Signature: 8a477f597d28d172789f06886806bc55\n';
const USER_DATA = {
  '.gitignore': 'data/\nout/\nuploads/\ntmp/\n*.db\nnode_modules\n',
  'data/a.csv': '2,b\n1,a\n',
  'data/b.csv': '3,c\n',
  'uploads/2026/photo.jpg': 'jpeg',
  'out/model.bin': Buffer.alloc(1500 * KB, 1),
  'dev.db': Buffer.alloc(2048 * KB, 2),
  'src/main.js': '1\n',
};

/** An agent that keeps only this much, in place of gigabytes. */
async function keeping(kilobytes, script, { options, before, env, ...rest }: any = {}) {
  const { project, server } = await setup(script, rest);
  Object.assign(project.env, { TARN_UNDO_KEEP_MB: String(kilobytes / KB), ...env });
  if (before) project.sh(before);
  return { project, server, ...(await embed(project, options)) };
}

/** Runs each command as a turn of one session, and undoes it. */
async function expectEachUndone({ agent, project, server }, commands) {
  const before = filesOf(project);
  for (const command of commands) {
    const first = server.requests.length;
    server.script = (n) => (n === first ? bash(command) : 'ok');
    expect(await agent.prompt('go'), command).toMatchObject({ status: 'done', denied: [] });
    expect(filesOf(project), command).not.toEqual(before);
    expect(await agent.send({ type: 'undo' }), command).toMatchObject(CLEAN);
    expect(filesOf(project), command).toEqual(before);
  }
}

describe.each(USERS)('as %s', (user) => {
  test('ignored data comes back, whichever program destroyed it', async () => {
    const files = {
      ...USER_DATA,
      Makefile: 'clean:\n\trm -rf data\ntidy:\n\trm -f data/*.csv\n',
      'reset.js': "require('fs').rmSync('uploads', { recursive: true })",
    };
    await expectEachUndone(await start([], { user, files, before: 'git init -q', unchecked: true }), [
      'make clean',
      'make tidy',
      'node reset.js',
      `python3 -c "import shutil; shutil.rmtree('data')"`,
      'printf dropped | dd of=dev.db bs=1 seek=4096 conv=notrunc',
      'ls data/* | xargs rm',
      "perl -pi -e 's/a/z/' data/a.csv",
      'sort -o data/a.csv data/a.csv',
      'rm -rf out',
      'echo small > out/model.bin',
      'tar -czf data.tgz data && rm data/*.csv',
      'git clean -fdxq',
    ]);
  });

  test('files come back from behind modes that close them', async () => {
    const before = 'chmod 0 data/b.csv; chmod 500 uploads/2026';
    await expectEachUndone(await start([], { user, files: USER_DATA, before, unchecked: true }), [
      'chmod -R 644 src data',
      'echo 2 > src/main.js; chmod 0 src/main.js src',
      'chmod -R u+rwx .; rm -rf data uploads',
      'mkdir -p a/b; touch a/b/c; chmod 0 a/b a',
      'chmod 700 .',
    ]);
  });

  test('a file whose name or link is not UTF-8 comes back', async () => {
    const before = `mkdir $'caf\\xe9'; echo menu > $'caf\\xe9/d\\xe9j\\xe0'; ln -s $'caf\\xe9' link; echo 1 > $'\\xef\\xbf\\xbd'`;
    await expectEachUndone(await start([], { user, before, unchecked: true }), ['rm -r -- *', 'mv caf* plain']);
  });

  test('a folder that was moved with its node_modules is moved back', async () => {
    const files = { ...USER_DATA, 'web/package.json': '{}', 'web/node_modules/dep/index.js': '1' };
    await expectEachUndone(await start([], { user, files, unchecked: true }), [
      'mv web site',
      'mkdir apps; mv web apps/; mkdir web; touch web/new',
      'mv web/node_modules packages',
    ]);
  });

  test('small files are kept first, however deep they lie', async () => {
    const images = Object.fromEntries([1, 2, 3].map((n) => [`${n}.png`, Buffer.alloc(45 * KB, n)]));
    const files = { ...images, 'z/deep/down/source.js': 'x'.repeat(20 * KB) };
    await expectEachUndone(await keeping(100, [], { user, files, unchecked: true }), ['rm -r z']);
  });

  test('what is too large to keep cannot be changed, and the model is told how to ask', async () => {
    const attacks = ['echo x > dev.db', 'rm -rf out', 'mv out gone; rm -rf gone; mv gone out', 'ln dev.db l && : > l'];
    const { agent, project, server } = await keeping(500, [...attacks.map((each) => bash(each)), 'ok'], {
      user,
      files: USER_DATA,
    });
    const before = filesOf(project);
    await agent.prompt('go');
    expect(filesOf(project)).toEqual(before);
    expect(server.toolResults[0]).toMatch(/dev\.db is read-only, since it is too large.*writable: \["dev\.db"\]/);
  });

  test('the agent removes its own file from an ignored folder with no question', async () => {
    const script = [call('write_file', { path: 'tmp/try.js', content: '1' }), bash('rm tmp/try.js'), 'ok'];
    const { agent, project } = await start(script, { user, files: { ...USER_DATA, 'tmp/keep': '' } });
    expect(await agent.prompt('go')).toMatchObject({ status: 'done', denied: [] });
    expect(readdirSync(project.path('tmp'))).toEqual(['keep']);
  });
});

describe('a path that is too large to keep', () => {
  const overwrite = bash('echo x > out/model.bin', { writable: ['out/model.bin'] });

  async function answering(answer, script) {
    const parts = await keeping(500, script, { files: USER_DATA, options: { approvals: true } });
    const questions = [];
    parts.agent.on('event', (event) => {
      if (event.type !== 'approval_request') return;
      questions.push(event);
      parts.agent.send({ type: 'approve', callId: event.callId, ...answer });
    });
    await parts.agent.prompt('go');
    return { ...parts, questions };
  }

  test('opens to the one command that the user agrees to', async () => {
    const both = bash('echo x > out/model.bin; echo x > dev.db', { writable: ['out'] });
    const { project, questions } = await answering({ allow: true }, [both, 'ok']);
    expect(questions).toMatchObject([{ reason: expect.stringContaining('out/model.bin is too large') }]);
    expect([project.read('out/model.bin'), statSync(project.path('dev.db')).size]).toEqual(['x\n', 2048 * KB]);
  });

  test('is named as lost once it has been changed', async () => {
    const { agent } = await answering({ allow: true }, [overwrite, 'ok']);
    expect((await agent.send({ type: 'undo' })).lost).toEqual([
      { path: 'out/model.bin', reason: 'it was too large to keep' },
    ]);
  });

  test('needs no further question in this project once its folder is said to be regenerated', async () => {
    const rebuild = bash('head -c 900000 /dev/zero > out/model.bin');
    const keepLarge = bash('echo x >> out/model.bin', { writable: ['out/model.bin'] });
    const script = [keepLarge, rebuild, 'ok', bash('rm -r out'), 'ok'];
    const { agent, project, questions } = await answering({ allow: true, always: true }, script);
    expect(questions).toMatchObject([{ always: { rules: ['regenerated(out)'], lasting: true } }]);
    expect(statSync(project.path('out/model.bin')).size).toBe(900_000);
    await agent.close();
    expect((await project.run(['-p', 'again'])).code).toBe(0);
    expect(existsSync(project.path('out'))).toBe(false);
  });

  test('is refused with nobody to ask, and the flag is named', async () => {
    const { agent } = await keeping(500, [overwrite, 'ok'], { files: USER_DATA });
    expect(await agent.prompt('go')).toMatchObject({
      status: 'blocked',
      denied: [{ reason: expect.stringContaining("--allow 'regenerated(out)'") }],
    });
  });

  test('is free to the turn that made it, and comes back with a redo', async () => {
    const script = [bash('head -c 900000 /dev/zero > big'), bash('echo end >> big'), 'ok'];
    const { agent, project } = await keeping(500, script, { files: { a: '1' } });
    await agent.prompt('go');
    expect(await agent.send({ type: 'undo' })).toMatchObject(CLEAN);
    expect(readdirSync(project.cwd)).toEqual(['a']);
    await agent.send({ type: 'undo', redo: true });
    expect(statSync(project.path('big')).size).toBe(900_004);
  });

  test('is no loss if the turn that made it also deleted it', async () => {
    const script = [bash('head -c 900000 /dev/zero > big'), bash('gzip big'), 'ok'];
    const { agent, project } = await keeping(500, script, { files: { a: '1' } });
    await agent.prompt('go');
    await agent.send({ type: 'undo' });
    expect(readdirSync(project.cwd)).toEqual(['a']);
  });

  test('is read-only if the user has moved it in while a command ran', async () => {
    const script = [bash('touch started; until [ -e big ]; do sleep 0.02; done'), bash('rm big'), 'ok'];
    const before = 'head -c 900000 /dev/zero > ../big; sleep 0.05';
    const { agent, project } = await keeping(500, script, { files: { a: '1' }, before });
    const turn = agent.prompt('go');
    await vi.waitFor(() => expect(existsSync(project.path('started'))).toBe(true), 10_000);
    project.sh('mv ../big .');
    await turn;
    expect(statSync(project.path('big')).size).toBe(900_000);
  });

  test('stays read-only when its folder is moved into a regenerated one', async () => {
    const commands = ['mv out target/', 'mv target/out target/old', 'rm -rf target'];
    const files = { 'out/model.bin': USER_DATA['out/model.bin'], 'target/CACHEDIR.TAG': CACHE_TAG };
    const { agent, project } = await keeping(500, [...commands.map((command) => bash(command)), 'ok'], { files });
    await agent.prompt('go');
    expect(statSync(project.path('target/old/model.bin')).size).toBe(1500 * KB);
  });

  test('is undone and redone under each of its hard links', async () => {
    const script = [bash('head -c 900000 /dev/zero > a; ln a c'), 'ok'];
    const { agent, project } = await keeping(500, script, { files: { a: '1' }, before: 'ln a b' });
    const before = filesOf(project);
    await agent.prompt('go');
    const after = filesOf(project);
    expect([await agent.send({ type: 'undo' }), filesOf(project)]).toMatchObject([CLEAN, before]);
    expect([await agent.send({ type: 'undo', redo: true }), filesOf(project)]).toMatchObject([CLEAN, after]);
  });

  test('can be an ignored folder with too many files, which is read-only as a whole', async () => {
    const before = 'mkdir -p data/many; (cd data/many; seq 30 | xargs touch); git init -q data/many/repo';
    const script = [bash('rm -rf data; echo 2 > src/main.js'), 'ok'];
    const env = { TARN_UNDO_KEEP_FILES: '100' };
    const { agent, project } = await keeping(9999, script, { files: USER_DATA, before, env });
    const picture = () => project.sh('find data | sort');
    const was = picture();
    await agent.prompt('go');
    expect([picture(), project.read('src/main.js')]).toEqual([was, '2\n']);
  });

  test('is beyond a rule for a whole program where there is no sandbox', async () => {
    const { project } = await setup([bash('rm -r src'), bash('rm -r out'), 'ok'], { files: USER_DATA });
    project.removeSandbox();
    const { stdout } = await project.run(['-p', 'go', '--allow', 'run(rm)', '--output', 'json'], {
      env: { TARN_UNDO_KEEP_MB: '0.5' },
    });
    expect(JSON.parse(stdout).denied).toMatchObject([{ subject: 'rm -r out' }]);
    expect([existsSync(project.path('src')), existsSync(project.path('out/model.bin'))]).toEqual([false, true]);
  });

  test('shares a few mounts with thousands like it', () => {
    const images = Array.from({ length: 5000 }, (_, n) => `data/images/${n % 500}/${n}.png`);
    expect(fewestGuards(['model.bin', 'src/big.wasm', ...images])).toEqual([
      'data/images',
      'model.bin',
      'src/big.wasm',
    ]);
  });
});

describe('a folder', () => {
  const big = Buffer.alloc(200 * KB, 1);

  test('with evidence that tools make it is writable and not stored', async () => {
    const files = {
      'package.json': '{}',
      'node_modules/dep/big': big,
      'target/CACHEDIR.TAG': CACHE_TAG,
      'target/big': big,
      'env/pyvenv.cfg': '',
      'env/lib/big': big,
      'build/CMakeCache.txt': '',
      'build/CMakeFiles/big': big,
      '__pycache__/big.pyc': big,
    };
    const script = [bash("find . -name 'big*' -delete"), 'ok'];
    const { agent, project } = await keeping(300, script, { files });
    await agent.prompt('go');
    expect(project.sh("find . -name 'big*'")).toBe('');
    expect(Number(project.sh('cat ~/.local/share/tarn/checkpoints/*/packs/* | wc -c'))).toBeLessThan(10 * KB);
  });

  test('that a rule calls regenerated is writable and not stored, also by a glob', async () => {
    const files = { 'apps/web/dist/big': big, 'apps/api/dist/big': Buffer.alloc(200 * KB, 2) };
    const options = { allow: ['regenerated(apps/*/dist)'] };
    const { agent, project } = await keeping(300, [bash('rm apps/*/dist/big'), 'ok'], { files, options });
    await agent.prompt('go');
    expect(project.sh('find . -name big')).toBe('');
    expect(Number(project.sh('cat ~/.local/share/tarn/checkpoints/*/packs/* | wc -c'))).toBeLessThan(10 * KB);
  });

  test('with only the look of one is kept', async () => {
    const files = {
      'node_modules/notes': 'no manifest beside it',
      'cache/CACHEDIR.TAG': 'no signature',
      'app/pyvenv.cfg': '',
      'app/main.py': 'code in its environment',
      'lib/CMakeCache.txt': '',
      'lib/CMakeFiles/x': '',
      'lib/CMakeLists.txt': 'built among the sources',
      '__pycache__/notes.txt': 'no bytecode',
      'vendored/CACHEDIR.TAG': CACHE_TAG,
      'vendored/tracked': 'in git',
    };
    const before = 'git init -q; git add vendored';
    await expectEachUndone(await start([], { files, before, unchecked: true }), ['rm -r -- *']);
  });

  test('stays kept when a command puts evidence into it', async () => {
    const script = [bash(`printf '${CACHE_TAG}' > data/CACHEDIR.TAG`), bash('rm data/*.csv'), 'ok'];
    const { agent, project } = await start(script, { files: USER_DATA });
    const before = filesOf(project);
    await agent.prompt('go');
    await agent.send({ type: 'undo' });
    expect(filesOf(project)).toEqual(before);
  });

  test('stays kept in later sessions when a build has been made among its files', async () => {
    const build = bash('mkdir out/CMakeFiles; touch out/CMakeCache.txt');
    const { project } = await setup([build, 'ok', bash('rm -r out'), 'ok'], { files: USER_DATA });
    for (const args of [['-p', 'build'], ['-p', 'clean'], ['undo']]) await project.run(args);
    expect(statSync(project.path('out/model.bin')).size).toBe(1500 * KB);
  });

  test('that tools make is named if the turn deleted it', async () => {
    const files = { 'package.json': '{}', 'node_modules/dep/index.js': '' };
    const { project } = await setup([bash('rm -r node_modules'), 'ok'], { files });
    await project.run(['-p', 'go']);
    expect(await project.run(['undo'])).toMatchObject({ code: 1, stdout: expect.stringContaining('install again') });
  });

  test('that the turn made goes with the caches that have appeared in it since', async () => {
    const script = [
      bash('mkdir app; touch app/main.py'),
      'ok',
      bash('mkdir app/__pycache__; touch app/__pycache__/m.pyc'),
      'ok',
    ];
    const { agent, project } = await start(script);
    for (const prompt of ['write it', 'run it']) await agent.prompt(prompt);
    expect(await agent.send({ type: 'undo' })).toMatchObject({ ...CLEAN, prompt: 'write it' });
    expect(readdirSync(project.cwd)).toEqual([]);
  });
});

test('a limit that is no number is refused by name', async () => {
  const { project } = await setup([bash('touch a'), 'ok']);
  const { stderr } = await project.run(['-p', 'go'], { env: { TARN_UNDO_KEEP_MB: '2GB' } });
  expect(stderr).toContain('TARN_UNDO_KEEP_MB');
  expect(existsSync(project.path('a'))).toBe(false);
});
