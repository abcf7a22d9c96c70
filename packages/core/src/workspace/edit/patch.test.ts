import { existsSync, statSync } from 'node:fs';
import { bash, call, makeCalls, start } from '@tarn/testkit/vitest';
import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyPatch, replaceAllOrNone } from '../file-engine.ts';
import { open } from '../test-context.ts';

const patchOf = (body: string) => `*** Begin Patch\n${body}\n*** End Patch`;
const THREE_FILES = patchOf(
  '*** Add File: new/a.txt\n+one\n*** Update File: run.sh\n*** Move to: bin/run.sh\n@@\n-echo 1\n+echo 2\n*** Delete File: logo.bin',
);
const FILES = { 'run.sh': 'echo 1\n', 'logo.bin': '\0\x01' };
const TWO_FUNCTIONS = 'def a():\n  return 1\ndef b():\n  return 1\n';

describe('a hunk', () => {
  test.each([
    [
      'is placed by the line after @@',
      TWO_FUNCTIONS,
      '@@ def b():\n-  return 1\n+  pass',
      TWO_FUNCTIONS.replace(/return 1\n$/, 'pass\n'),
    ],
    ['that repeats takes the places in order', 'x\nx\n', '@@\n-x\n+1\n@@\n-x\n+2', '1\n2\n'],
    ['may come before an earlier one', 'a\nb\n', '@@\n-b\n+B\n@@\n-a\n+A', 'A\nB\n'],
    ['keeps CRLF and a BOM', '\ufeffa\r\nb\r\n', ' a\n+x\n b', '\ufeffa\r\nx\r\nb\r\n'],
    ['keeps the lack of a last line ending', 'a\nb', '-b\n+c\n+d', 'a\nc\nd'],
    ['keeps the true bytes of its context', '“a”  \nb\n', ' "a"\n-b\n+c', '“a”  \nc\n'],
    ['can be tied to the end', 'x\ny\nx\n', '-x\n+z\n*** End of File', 'x\ny\nz\n'],
    ['without context adds to the end', 'a\n', '@@\n+b', 'a\nb\n'],
    [
      'may have line ranges, and bare empty lines',
      'a\n\nb\nc\n',
      '@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n\n@@\n-c',
      'a\n\nB\n',
    ],
  ])('%s', (_, before, hunks, after) => {
    const { context, project } = open({ f: before });
    applyPatch(context, patchOf(`*** Update File: f\n${hunks}`));
    expect(project.read('f')).toBe(after);
  });

  test('made from any difference turns the old text into the new', () => {
    const { context, project } = open({});
    const edits = fc.array(fc.constantFrom('keep', 'keep', 'keep', 'drop', 'add', 'change'), {
      minLength: 1,
      maxLength: 30,
    });
    const property = fc.property(edits, (steps) => {
      const before = steps.map((_, n) => `line ${n}\n`).join('');
      const lineAfter = (step, n) =>
        ({ keep: `line ${n}\n`, drop: '', add: `new\nline ${n}\n`, change: 'other\n' })[step];
      const after = `${steps.map(lineAfter).join('')}end\n`;
      project.write({ f: before });
      const { hunks } = structuredPatch('', '', before, after, '', '', { context: 1 });
      applyPatch(
        context,
        patchOf(`*** Update File: f\n${hunks.map(({ lines }) => `@@\n${lines.join('\n')}`).join('\n')}`),
      );
      expect(project.read('f')).toBe(after);
    });
    fc.assert(property, { seed: 3, numRuns: 100 });
  });
});

describe('a patch', () => {
  test('adds, moves and deletes files, and a moved one keeps its mode', () => {
    const { context, project } = open(FILES);
    project.sh('chmod 755 run.sh');
    applyPatch(context, THREE_FILES);
    expect(project.sh('find . -type f | sort; cat new/a.txt bin/run.sh')).toBe(
      './bin/run.sh\n./new/a.txt\none\necho 2',
    );
    expect(statSync(project.path('bin/run.sh')).mode & 0o777).toBe(0o755);
  });

  test.each([
    ['*** Update File: f\n-  return 1\n+  pass', 'match 2 places (lines 2, 4)'],
    ['*** Update File: f\n def b():\n-    return 1', 'only in whitespace'],
    ['*** Update File: f\ndef b():', 'must start with a space, - or +'],
    ['*** Update File: absent\n+x', 'does not exist'],
    ['*** Add File: f\n+x', 'have not read it'],
    ['*** Update File: g\n*** Move to: f', 'which exists'],
    ['*** Delete File: link', 'It is a link'],
    ['*** Add File: made/below\n+x', 'EEXIST'],
  ])('changes nothing if it goes on with %j', (operation, cause) => {
    const { context, project } = open({ f: TWO_FUNCTIONS, g: 'old\n' });
    project.sh('ln -s f link');
    const patch = patchOf(`*** Update File: g\n-old\n+new\n*** Add File: made\n+x\n${operation}`);
    expect(() => applyPatch(context, patch)).toThrow(cause);
    expect([project.read('f'), project.read('g'), existsSync(project.path('made'))]).toEqual([
      TWO_FUNCTIONS,
      'old\n',
      false,
    ]);
  });

  test('that was cut off is refused', () => {
    expect(() => applyPatch(open({}).context, '*** Begin Patch\n*** Add File: a\n+half')).toThrow('must end with');
  });
});

describe('several edits of one file', () => {
  const edits = (...pairs: string[][]) => pairs.map(([old, next]) => ({ old, next }));

  test('are made in order', () => {
    const { context, project } = open({ f: 'a b\n' });
    const { text } = replaceAllOrNone(context, 'f', edits(['a', 'x'], ['x b', 'y']));
    expect([text, project.read('f')]).toEqual(['Edited f (+1 -1), 2 replacements.', 'y\n']);
  });

  test('are all dropped if any fails, and each failure is named', () => {
    const { context, project } = open({ f: 'a b b\n' });
    const attempt = () => replaceAllOrNone(context, 'f', edits(['a', 'x'], ['b', 'y'], ['q', 'z']));
    expect(attempt).toThrow(/None of the edits.*Edit 2 of 3: old_str matches 2.*Edit 3 of 3: old_str was not found/s);
    expect(project.read('f')).toBe('a b b\n');
  });
});

describe('in a session', () => {
  test.each([
    ['openai', true],
    ['anthropic', false],
  ])('a model of %s is offered apply_patch: %s', async (provider, patches) => {
    const { agent, server } = await start(['ok'], { provider });
    await agent.prompt('go');
    const names = server.requests[0].body.tools.map(({ name }) => name);
    expect([names.includes('apply_patch'), names.includes('edit_file')]).toEqual([patches, !patches]);
  });

  test('one undo takes back every file of a patch', async () => {
    const { agent, project } = await start([call('apply_patch', { input: THREE_FILES }), 'ok'], { files: FILES });
    await agent.prompt('go');
    expect(project.read('bin/run.sh')).toBe('echo 2\n');
    await agent.send({ type: 'undo' });
    expect(project.sh('ls; cat run.sh')).toBe('logo.bin\nrun.sh\necho 1');
  });

  test('a rule against one of its paths stops the whole patch', async () => {
    const config = { permissions: { deny: ['write(bin/**)'] } };
    const script = [
      call('apply_patch', { input: THREE_FILES }),
      bash(`apply_patch <<'EOF'\n${THREE_FILES}\nEOF`),
      'ok',
    ];
    const { agent, project } = await start(script, { files: FILES, config });
    expect((await agent.prompt('go')).denied).toHaveLength(2);
    expect(project.sh('ls')).toBe('logo.bin\nrun.sh');
  });

  test('a hook runs for each of its files', async () => {
    const config = { hooks: { after_tool: [{ tools: ['edit_file'], command: 'basename "$TARN_PATH" >> seen' }] } };
    const { agent, project } = await start([call('apply_patch', { input: THREE_FILES }), 'ok'], {
      files: FILES,
      config,
    });
    await agent.prompt('go');
    expect(project.read('seen')).toBe('a.txt\nrun.sh\nrun.sh\nlogo.bin\n');
  });

  test("a patch that is sent to the shell is an edit, with paths from the shell's folder", async () => {
    const add = (name) => patchOf(`*** Add File: ${name}\n+it's $HOME`);
    const calls = [
      bash('cd a'),
      bash(`apply_patch <<'EOF'\n${add('1')}\nEOF\n`),
      bash(`cd b && apply_patch <<PATCH\n${add('2')}\nPATCH`),
      call('shell', { command: ['apply_patch', add('3')], workdir: 'b' }),
      bash(`apply_patch <<'EOF'\n${add('4')}\nEOF\ntouch 5`),
    ].flatMap((reply) => reply.calls);
    const { agent, project, server, events } = await start([{ calls }, 'ok'], { files: { 'a/b/.keep': '' } });
    await agent.prompt('go');
    expect(project.sh('grep -r . a | sort')).toBe("a/1:it's $HOME\na/b/2:it's $HOME\na/b/3:it's $HOME");
    expect(events.filter(({ type }) => type === 'tool_call')[1]).toMatchObject({ kind: 'edit' });
    expect(server.toolResults.at(-1)).toContain('apply_patch must be the whole command');
  });

  test('after another command it is refused with the reason, but not as the text of a here-document', async () => {
    const patch = `apply_patch <<'EOF'\n${patchOf('*** Add File: a\n+a')}\nEOF`;
    const { told, project } = await makeCalls([`mkdir x && ${patch}`, `cat > notes <<'END'\n${patch}\nEND`]);
    expect([told[0], project.sh('ls')]).toEqual([expect.stringContaining('must be the whole command'), 'notes']);
  });

  test('a second here-document is not taken for a part of the patch', async () => {
    const command = `apply_patch <<'EOF'\n${patchOf('*** Add File: a\n+a')}\nEOF\ncat > b <<'EOF'\nb\nEOF`;
    const { told } = await makeCalls([command]);
    expect(told[0]).toContain('apply_patch must be the whole command');
  });

  test('an escape in an unquoted here-document is refused, and one in a quoted one is kept', async () => {
    const patch = patchOf('*** Add File: a\n+echo \\$HOME');
    const { told, project } = await makeCalls([
      `apply_patch <<EOF\n${patch}\nEOF`,
      `apply_patch <<'EOF'\n${patch}\nEOF`,
    ]);
    expect(told).toEqual([expect.stringContaining("Use <<'EOF'"), 'Created a (+1 -0).']);
    expect(project.read('a')).toBe('echo \\$HOME\n');
  });
});
