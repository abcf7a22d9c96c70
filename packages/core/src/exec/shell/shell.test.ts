import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { scratchProject } from '@tarn/testkit/vitest';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bash } from '../../tools/bash.ts';
import { job as jobTool } from '../../tools/job.ts';
import { SPILL_LIMIT } from './output.ts';
import { Shell } from './shell.ts';

function open(files?, env?) {
  const project = scratchProject(files);
  const shell = new Shell(project.cwd, { ...project.env, ...env });
  onTestFinished(() => shell.close());
  const controller = new AbortController();
  const tails = [];
  const context = {
    shell: async () => shell,
    signal: controller.signal,
    progress: (tail) => tails.push(tail),
  };
  const run = (command, more?) => bash.run({ command, ...more }, context);
  return {
    project,
    shell,
    controller,
    tails,
    run,
    text: async (command, more?) => (await run(command, more)).text,
    job: async (action, id?, more?) => (await jobTool.run({ action, id, ...more }, context)).text,
    sleepers: () => project.processes().filter((line) => line.startsWith('sleep 9')),
  };
}

describe('a bash that has waited for its command', () => {
  const spareIn = (project) =>
    vi.waitFor(() => {
      const waiting = project.sh(`grep -las '${project.env.TMPDIR}/.*/2[.]sh' /proc/[0-9]*/cmdline || true`);
      expect(waiting).toMatch(/^\/proc\/\d+\/cmdline\n?$/);
      return Number(waiting.split('/')[2]);
    });

  test('is like a new one', async () => {
    const { text, project } = open();
    await text('true');
    const pid = await spareIn(project);
    // Time itself is what is tested: the wait must not show in SECONDS.
    await sleep(2100);
    const probe = 'echo $$ $((SECONDS < 2)) ${REPLY-unset}; cat; { true <&97; } 2>/dev/null || echo closed';
    expect(await text(probe)).toBe(`${pid} 1 unset\nclosed`);
  });

  test('is not used with a BASH_ENV, which is read afresh and may use the low descriptors', async () => {
    const project = scratchProject({ rc: 'exec 3>&1; echo one' });
    const { text } = open({}, { BASH_ENV: project.path('rc') });
    expect(await text('echo a >&3')).toBe('one\na');
    // Long enough for a bash that was wrongly started early to read the old file.
    await sleep(200);
    project.write({ rc: 'echo two' });
    expect(await text('echo b')).toBe('two\nb');
  });

  test('is replaced if it has been killed', async () => {
    const { text, project } = open();
    await text('export A=1');
    const pid = await spareIn(project);
    const waiter = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[3];
    process.kill(pid, 'SIGKILL');
    // Its parent ends once it has reported the death, and that report is read within one turn of the event loop.
    await vi.waitFor(() => expect(existsSync(`/proc/${waiter}`)).toBe(false));
    await setImmediate();
    expect(await text('echo $A')).toBe('1');
  });

  test('leaves no descriptor or process behind', async () => {
    const { text, shell, project } = open();
    const descriptors = () => readdirSync('/proc/self/fd').length;
    await text('true');
    const before = descriptors();
    for (let n = 0; n < 40; n++) await Promise.all([text('true'), text('true', { background: true }), sleep(n % 3)]);
    await shell.close();
    await vi.waitFor(() => expect(descriptors()).toBeLessThanOrEqual(before));
    expect(project.processes()).toEqual([]);
  });
});

describe('state', () => {
  test('the folder, exports and functions persist', async () => {
    const { text, project } = open({ 'a b/f': '' }, { GONE: '1', 'odd.name': 'kept' });
    expect(await text(`cd 'a b'; export A=$'it\\'s\\n=é' EMPTY=; unset GONE; plain=1; f() { echo "f:$1"; }`)).toBe(
      `[The shell is now in ${project.path('a b')}.]`,
    );
    expect(await text('pwd; echo "$A|${EMPTY-unset}|${GONE-unset}|${plain-unset}|$#"; f x; printenv odd.name')).toBe(
      `${project.path('a b')}\nit's\n=é||unset|1|0\nf:x\nkept`,
    );
    expect(await text('cd - >/dev/null; pwd')).toContain(`${project.cwd}\n`);
  });

  test('plain variables persist as they are, and stay unexported', async () => {
    const { text } = open();
    await text(`X=5 Y=$'a\\n"$b'; list=(1 'two words'); declare -A map=([k]=v); gone=1`);
    await text('unset gone; X=$((X + 1))');
    expect(await text('echo "$X|$Y|${list[1]}|${map[k]}|${gone-unset}"; printenv X')).toBe(
      '6|a\n"$b|two words|v|unset\n[Exit code 1.]',
    );
  });

  test('also through a timeout, a trap of its own and odd options', async () => {
    const { text } = open();
    expect(await text('export A=1; echo begun; sleep 99', { timeout: 0.3 })).toMatch(/^begun\n.*Stopped after 0.3 s/s);
    expect(await text('trap "echo bye" EXIT; export B=2')).toBe('bye');
    expect(await text('set -Cu; IFS=A; export C=3; printf() { :; }; set -x')).toBe('');
    expect(await text('echo $A$B$C')).toBe('123');
  });

  test('restart leaves nothing of the old shell', async () => {
    const { text, sleepers } = open();
    await text('export A=1; sleep 99 &');
    expect(await text('echo "[$A]"', { restart: true })).toBe('[]');
    expect(sleepers()).toEqual([]);
  });

  test.each([
    ['set -euo pipefail; false', 1, false],
    ['exit 3', 3, false],
    ['kill $$', 143, false],
    ['kill -9 $$', 137, true],
    ['exec true', 0, true],
  ])('survives %s', async (command, exitCode, lost) => {
    const { run, text, project } = open({ 'sub/f': '' });
    await run('cd sub');
    const result = await run(command);
    expect([result.exitCode, result.text.includes('are lost')]).toEqual([exitCode, lost]);
    expect(await text('pwd')).toBe(project.path('sub'));
  });

  test('survives a command that kills its supervisor or removes its folder', async () => {
    const { run, text } = open();
    await run('export A=1');
    await run('read -r _ _ _ up _ </proc/$PPID/stat; kill $up; sleep 99', { timeout: 5 });
    await run('rm -rf "$(dirname "$(readlink /proc/$$/fd/1)")"');
    expect(await text('echo $A')).toBe('1');
  });

  test('falls back to the root when its folder is gone', async () => {
    const { text, project } = open({ marker: '' });
    await text('mkdir d; cd d; rmdir ../d');
    expect(await text('ls')).toBe(`marker\n[${project.path('d')} no longer exists, so this ran in ${project.cwd}.]`);
  });

  test('is data, so it survives a change of sandbox, but never leaves one', async () => {
    const { shell, project } = open({ 'sub/f': '' });
    const within = async (name, command) => {
      const { job, conclude } = await shell.start(command, {
        sandbox: name && { name, prefix: () => ['env'], variables: { BOX: name } },
      });
      await job.process.exited;
      await conclude();
      return job.output.take(true);
    };
    await within(undefined, 'export A=1');
    await within('one', 'cd sub; B=2; export C=3; ls() { echo fake; }');
    expect(await within('two', 'echo $BOX$A$B$C; ls')).toBe('two123\nfake');
    expect(await within(undefined, 'echo $BOX$A$B$C; ls; pwd')).toBe(`1\nf\n${project.path('sub')}`);
  });
});

describe('commands', () => {
  test('readers get EOF', async () => {
    const { text } = open();
    expect([await text('cat'), await text('read x'), await text('echo ok')]).toEqual(['', '[Exit code 1.]', 'ok']);
  });

  test('no editor, pager or terminal waits', async () => {
    const { text } = open({ f: '' }, { EDITOR: 'sleep 99', GIT_PAGER: 'sleep 99' });
    await text('git init -q; git config user.name t; git config user.email t@localhost; git add f');
    expect(await text('git commit')).toContain('empty commit message');
    expect(await text('git commit -qm "$(seq 500)"; git log')).toMatch(/500$/);
    expect(await text('read x </dev/tty')).toContain('No such device');
  });

  test('any ending is safe', async () => {
    const { text } = open();
    expect(await text("cat <<'EOF'\n$a!b\nEOF")).toBe('$a!b');
    expect(await text('echo a # comment')).toBe('a');
    expect(await text('echo "open')).toMatch(/line 1: unexpected EOF.*Exit code 2/s);
    expect(await text(`echo ${'x'.repeat(500_000)} | wc -c`)).toBe('500001');
  });

  test('a timeout ends everything, however it hides', async () => {
    const { text, sleepers, project } = open();
    const hide = `timeout 99 sleep 98 & (setsid sleep 97 &); env -i HOME=${project.home} timeout 99 sleep 96 &`;
    expect(await text(`trap '' TERM; echo partial; ${hide} sleep 999 & wait`, { timeout: 0.5 })).toMatch(
      /^partial\n.*Stopped/s,
    );
    await vi.waitFor(() => expect(sleepers()).toEqual([]));
  });

  test('an interruption stops one whose tail is being shown', async () => {
    const { text, controller, tails, sleepers } = open();
    const running = text('echo working; sleep 99');
    await vi.waitFor(() => expect(tails).toEqual(['working']));
    controller.abort();
    expect(await running).toMatch(/^working\n.*Interrupted/s);
    expect(sleepers()).toEqual([]);
  });

  test('a character split across writes is decoded whole, in jobs too', async () => {
    const { text, job } = open();
    expect(await text("printf '\\xe6\\xbc'; sleep .1; printf '\\xa2'")).toBe('漢');
    expect(await text("printf 'a\\xe6'; read; printf '\\xbc\\xa2'", { background: true })).toMatch(/^a\n\[Running/);
    expect(await job('write', 1, { text: '\n' })).toMatch(/^漢\n/);
  });

  test('colours and redrawn lines are removed', async () => {
    const { text } = open();
    expect(await text("printf '\\e[31mred\\e[0m\\r\\n10%%\\r100%%\\n' > /dev/stderr")).toBe('red\n100%');
  });

  test('late output is kept', async () => {
    const { text } = open();
    expect(await text('echo late > >(sleep .02; cat)')).toBe('late');
  });
});

describe('long output', () => {
  test('comes back as its start and end, with all of it in a file', async () => {
    const output = await open().text('seq 100000');
    expect(output).toMatch(/^1\n2\n.*\[… \d+ lines from line \d+\].*\n100000\n\[The whole output is in .*\]$/s);
    expect(output.length).toBeLessThan(31_000);
    expect(readFileSync(/ is in (.*)\]/.exec(output)[1], 'utf8').split('\n')).toHaveLength(100_001);
  });

  test('is never cut inside a character', async () => {
    const { text } = open();
    for (const pad of ['', 'a', 'aa', 'aaa'])
      expect(await text(`printf '${pad}'; printf '😀%.0s' {1..20000}; echo ${pad}`)).not.toContain('\ufffd');
  });

  test('is capped in memory and on disk, in the foreground and the background', async () => {
    const { text, job } = open();
    await text('yes', { background: true });
    for (const output of [await text('yes', { timeout: 1 }), await job('stop', 1)]) {
      expect(output.length).toBeLessThan(31_000);
      expect(statSync(/ in (\S+\.log)\]/.exec(output)[1]).size).toBeLessThanOrEqual(SPILL_LIMIT);
    }
  });
});

describe('jobs', () => {
  test('what a command leaves running becomes a job, apart from later output', async () => {
    const { text, job } = open();
    expect(await text('(while :; do echo t; sleep .1; done) & echo ok')).toMatch(
      /ok\n.*left processes running as job 1/s,
    );
    expect(await text('sleep .3; echo clean')).toBe('clean');
    expect(await job('read', 1)).toMatch(/^t\n.*running/s);
    expect(await job('stop', 1)).toContain('stopped');
    expect(await job('list')).toMatch(/^1\tstopped\t\(while/);
  });

  test('also with its output redirected', async () => {
    const { text, job, sleepers } = open();
    expect(await text('sleep 99 >/dev/null 2>&1 &')).toContain('job 1');
    await job('stop', 1);
    expect(sleepers()).toEqual([]);
  });

  test('a background command that ends at once reports its exit code', async () => {
    const { text } = open();
    expect(await text('exit 7', { background: true })).toBe('[Exit code 7.]');
  });

  test('a background command takes input until it ends', async () => {
    const { text, job } = open();
    await text('sort', { background: true });
    expect(await job('write', 1, { text: 'b\na\n\x04' })).toBe('a\nb\n[Job 1: exited with 0.]');
    await expect(job('write', 1, { text: 'x' })).rejects.toThrow('has ended');
  });

  test('an unknown job is named', async () => {
    const { job } = open();
    await expect(job('read', 9)).rejects.toThrow('no job 9');
  });

  test("tty gives a terminal for typing into, with the shell's state", async () => {
    const { text, job } = open();
    await text('export A=1');
    expect(await text('test -t 0 && echo "tty $A $TERM"; export B=2', { tty: true })).toBe('tty 1 xterm-256color');
    expect(await text('read -p "name? " n; echo "hi $n $B"; sleep 99', { tty: true })).toMatch(
      /^name\?\n\[Running as job 1/,
    );
    expect(await job('write', 1, { text: 'you\n' })).toContain('hi you 2');
    await job('write', 1, { text: '\x03' });
    expect(await job('read', 1, { wait: 5 })).toContain('exited with 130');
  });
});

test("a venv's deactivate restores PATH in a later command", async () => {
  const { text, project } = open({
    activate: 'deactivate() { PATH=$_OLD_VIRTUAL_PATH; }; _OLD_VIRTUAL_PATH=$PATH; PATH=/venv:$PATH',
  });
  await text('. ./activate');
  expect(await text('deactivate; echo $PATH')).toBe(project.env.PATH);
});
