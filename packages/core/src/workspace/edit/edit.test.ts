import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { scratchProject } from '@tarn/testkit/vitest';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { redactor } from '../../base/redact.ts';
import { createFile, insertLines, replaceInFile, viewFile, writeFile } from '../file-engine.ts';
import { SeenFiles } from '../seen-files.ts';
import { Workspace } from '../workspace.ts';

vi.mock('node:fs', { spy: true });

const KEY = 'sk-Zq81xW04mTn7Lp3v';
const latin1 = (text) => Buffer.from(text, 'latin1');

function open(files) {
  const project = scratchProject(files);
  const workspace = new Workspace({ root: project.cwd, home: project.home, redact: redactor([KEY]) });
  const context = { workspace, seen: new SeenFiles() };
  return {
    project,
    context,
    bytes: (name = 'f') => fs.readFileSync(project.path(name), 'latin1'),
    read: (name = 'f') => viewFile(context, name, { signal: new AbortController().signal }),
    edit: (old, next, all?) => replaceInFile(context, 'f', old, next, all),
    write: (content) => writeFile(context, 'f', content),
  };
}

describe('replacing', () => {
  test.each([
    ['mixed endings', 'a\r\nb\r\nc\n', 'a\nb', 'x\ny', 'x\r\ny\r\nc\n'],
    ['added lines take the ending around them', 'a\r\nb\r\n', 'a', 'a\nnew', 'a\r\nnew\r\nb\r\n'],
    ['a last line without an ending', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['kept lines keep their own ending', 'a\r\nb\nc\r\n', 'a\nb\nc\n', 'a\nnew\nb\nc\n', 'a\r\nnew\r\nb\nc\r\n'],
    ['a match that starts at a line break', 'a\r\nb\r\nc', '\nb', '', 'a\r\nc'],
    ['carriage returns that are spelled out', 'a\r\nb\r\n', 'a\r\n', 'a\n', 'a\nb\r\n'],
    ['Latin-1', 'n=1\n#\xe9\n', 'n=1', 'n=2', 'n=2\n#\xe9\n'],
    ['dollar patterns', 'a', 'a', "$$ $& $' $1", "$$ $& $' $1"],
    ['trailing blanks in the file', 'a  \nb\nc \n', 'a\nb', 'a\nB', 'a  \nB\nc \n'],
  ])('%s', (_, before, old, next, after) => {
    const { edit, bytes } = open({ f: latin1(before) });
    edit(old, next);
    expect(bytes()).toBe(after);
  });

  test('replace_all counts its literal matches', () => {
    const { edit, bytes } = open({ f: 'a a\na' });
    expect(edit('a', '$&$1', true).text).toContain('3 replacements');
    expect(bytes()).toBe('$&$1 $&$1\n$&$1');
  });

  test('an ambiguous match is refused with its lines, also when the matches overlap', () => {
    const { edit, bytes } = open({ f: 'x\nx\nx\n' });
    expect(() => edit('x\nx', 'y')).toThrow('matches 2 places (lines 1, 2)');
    expect(bytes()).toBe('x\nx\nx\n');
  });

  test('one BOM remains after an edit and after overwrites', async () => {
    const { edit, write, read, project } = open({ f: '\ufeffone\ntwo\n' });
    expect((await read()).text).toBe('1\tone\n2\ttwo');
    edit('one', 'uno');
    expect(project.read('f')).toBe('\ufeffuno\ntwo\n');
    write('plain\n');
    expect(project.read('f')).toBe('\ufeffplain\n');
    write('\ufeffmarked\n');
    expect(project.read('f')).toBe('\ufeffmarked\n');
  });

  test('whatever would damage another encoding is refused', async () => {
    const utf16 = Buffer.from('n=1\n', 'utf16le');
    const { context, edit, write, read, bytes } = open({ f: latin1('n=1\n#\xe9\n'), wide: utf16 });
    expect(() => replaceInFile(context, 'wide', 'n=1', 'n=2')).toThrow('UTF-16');
    expect(() => edit('n=1', 'n=é')).toThrow('not UTF-8');
    await read();
    expect(() => write('n=2\n#\ufffd\n')).toThrow('not UTF-8');
    expect([bytes(), bytes('wide')]).toEqual(['n=1\n#\xe9\n', utf16.toString('latin1')]);
  });

  test('a miss shows the true lines', () => {
    const makefile = 'all: a\n\techo all\n\nclean:\n\trm -rf build\n\trm -f a.out\n';
    const { edit, bytes } = open({ f: makefile });
    expect(() => edit('clean:\n    rm -rf build', 'x')).toThrow(/only in whitespace.*4\tclean:\n5\t\trm -rf build/s);
    expect(() => edit('rm -rf built', 'x')).toThrow('5\t\trm -rf build');
    expect(() => edit('zzzzzzzzzzzz', 'x')).toThrow('Nothing in the file is like it');
    expect(bytes()).toBe(makefile);
  });

  test('the diff of a loose match holds only what the edit changes', () => {
    const before = '“one”\u00a0 \nsay(“hi”)  \nx = 1\n‘last’  \n';
    const { edit, project } = open({ f: before });
    const { change } = edit('say("hi")\nx = 1', 'say("hi")\nx = 2');
    expect(project.read('f')).toBe(before.replace('x = 1', 'x = 2'));
    expect(applyPatch(before, `${change.diff}\n`)).toBe(project.read('f'));
    expect(change).toMatchObject({ added: 1, removed: 1 });
  });

  test('an empty old_str only ever creates a file', () => {
    const { context, edit, bytes } = open({ f: 'kept' });
    expect(replaceInFile(context, 'a/b/new', '', 'x\n').change.diff).toBe('@@ -0,0 +1,1 @@\n+x');
    expect(() => edit('', 'x')).toThrow('exists already');
    expect([bytes(), bytes('a/b/new')]).toEqual(['kept', 'x\n']);
  });

  test.each([
    ['a\r\nb\r\n', 1, 'x\ny', 'a\r\nx\r\ny\r\nb\r\n'],
    ['a\n', 0, 'x\n', 'x\na\n'],
    ['a', 1, 'x', 'a\nx'],
    ['', 0, 'x', 'x\n'],
  ])('inserting into %j after line %i', (before, line, text, after) => {
    const { context, bytes } = open({ f: before });
    insertLines(context, 'f', line, text);
    expect(bytes()).toBe(after);
  });
});

describe('saving', () => {
  test('keeps the mode, symlinks and hard links', () => {
    const { project, context, bytes } = open({ script: 'old', target: 'old', first: 'old text' });
    fs.chmodSync(project.path('script'), 0o755);
    fs.symlinkSync('target', project.path('link'));
    fs.linkSync(project.path('first'), project.path('second'));
    for (const name of ['script', 'link', 'first']) replaceInFile(context, name, 'old', 'n');
    expect(fs.statSync(project.path('script')).mode & 0o777).toBe(0o755);
    expect(fs.readlinkSync(project.path('link'))).toBe('target');
    expect(['script', 'target', 'first', 'second'].map(bytes)).toEqual(['n', 'n', 'n text', 'n text']);
  });

  test('a dangling symlink is written through', () => {
    const { project, context, bytes } = open({});
    fs.symlinkSync('later', project.path('link'));
    createFile(context, 'link', 'x');
    expect(bytes('later')).toBe('x');
  });

  test('only a file that the agent knows is overwritten', async () => {
    const { project, read, write, edit, bytes } = open({ f: 'one\n' });
    expect(() => write('x')).toThrow('have not read it');
    await read();
    project.write({ f: 'one\nuser\n' });
    expect(() => write('x')).toThrow('changed since you read it');
    edit('one', 'two');
    expect(() => write('x')).toThrow('changed since you read it');
    expect(bytes()).toBe('two\nuser\n');

    await read();
    execFileSync('touch', ['-d', 'next week', project.path('f')]);
    edit('two', 'three');
    write('mine\n');
    expect(bytes()).toBe('mine\n');
  });

  test('overwriting keeps CRLF', async () => {
    const { read, write, bytes } = open({ f: 'a\r\nb\r\n' });
    await read();
    write('a\nx\ny\n');
    expect(bytes()).toBe('a\r\nx\r\ny\r\n');
  });

  test.each([
    ['grows', 'much longer', 0],
    ['is overwritten', 'much longer', 1],
    ['shrinks', 'ne', 0],
  ])('a full disk while the file %s loses nothing', async (_, next, goodWrites) => {
    const { project, edit, bytes } = open({ f: 'old' });
    const real = await vi.importActual('node:fs');
    const write = vi.mocked(fs.writeSync);
    if (goodWrites) write.mockImplementationOnce(real.writeSync);
    write.mockImplementationOnce((file, data, offset, _length, at) => real.writeSync(file, data, offset, 1, at));
    write.mockImplementationOnce(() => {
      throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
    });
    expect(() => edit('old', next)).toThrow('ENOSPC');
    expect([bytes(), fs.readdirSync(project.cwd)]).toEqual(['old', ['f']]);
  });

  test('a hidden key is never replaced by its marker', async () => {
    const { context, read, write, edit, bytes } = open({ f: `KEY=${KEY}\nA=1\n` });
    await read();
    expect(() => write(context.workspace.redact(`KEY=${KEY}\nA=2\n`))).toThrow('hidden from you');
    edit('A=1', 'A=2');
    expect(bytes()).toBe(`KEY=${KEY}\nA=2\n`);
  });
});

describe('for any file', () => {
  const junk = fc.array(fc.constantFrom('a', ' ', '\t', '\n', '\r\n', '\xe9', '\xff', '\xe2\x80\x9c', '$&'), {
    maxLength: 30,
  });
  const lines = fc.array(fc.constantFrom('', 'x', '\ty', 'z  ', '$1'), { minLength: 1, maxLength: 6 });
  const ending = fc.constantFrom('\n', '\r\n');

  test('no byte outside the span changes', () => {
    const { project, edit, bytes } = open({});
    const property = fc.property(fc.boolean(), junk, junk, lines, lines, ending, (bom, head, tail, old, next, eol) => {
      const [before, after] = [(bom ? '\xef\xbb\xbf' : '') + head.join(''), tail.join('')];
      project.write({ f: latin1(`${before}<${eol}${old.join(eol)}>${after}`) });
      edit(`<\n${old.join('\n')}>`, `[\n${next.join('\n')}]`);
      const result = bytes();
      expect(result.startsWith(before) && result.endsWith(after)).toBe(true);
      expect(result.slice(before.length, result.length - after.length).replaceAll('\r\n', '\n')).toBe(
        `[\n${next.join('\n')}]`,
      );
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('an edit gives a true diff without changing the kind of line ending', async () => {
    const { project, context, read, write } = open({});
    const text = fc.array(fc.constantFrom('a', 'b', 'c', '', 'é'), { maxLength: 25 });
    const property = fc.asyncProperty(text, text, ending, async (old, next, eol) => {
      const before = ['top', ...old].join(eol) + eol;
      project.write({ f: before });
      context.seen.clear();
      await read();
      const { change } = write(`${next.join('\n')}\n`);
      expect(project.read('f')).toBe(next.join(eol) + eol);
      expect(applyPatch(before, `${change.diff}\n`)).toBe(project.read('f'));
    });
    await fc.assert(property, { seed: 2, numRuns: 200 });
  });
});

test('a file that was seen only in part is not overwritten', async () => {
  const { context, write, bytes } = open({ f: 'a\nb\nc\n' });
  const page = (first, limit) => viewFile(context, 'f', { first, limit, signal: new AbortController().signal });
  await page(1, 2);
  expect(() => write('x')).toThrow('only part');
  await page(3, 2);
  write('x');
  expect(bytes()).toBe('x');
});

test('writing the same lines with other endings converts them', async () => {
  const { read, write, bytes } = open({ f: 'a\r\nb\r\n' });
  await read();
  write('a\nb\n');
  expect(bytes()).toBe('a\nb\n');
});
