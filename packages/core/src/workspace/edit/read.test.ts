import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { PNG, scratchProject } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { redactor } from '../../base/redact.ts';
import { listFiles, replaceInFile, searchFiles, viewFile } from '../file-engine.ts';
import { SeenFiles } from '../seen-files.ts';
import { Workspace } from '../workspace.ts';

const { signal } = new AbortController();

function open(files) {
  const project = scratchProject(files);
  const workspace = new Workspace({ root: project.cwd, home: project.home, redact: redactor([]) });
  const context = { workspace, seen: new SeenFiles() };
  return {
    project,
    context,
    read: (path, page?) => viewFile(context, path, { signal, ...page }),
    search: async (pattern, scope?, cased = false) =>
      (await searchFiles(context, pattern, cased, { path: '.', signal, ...scope })).text,
    list: async (scope?) => (await listFiles(context, { path: '.', signal, ...scope })).text.split('\n'),
  };
}

describe('reading', () => {
  test('ends a page by saying how to go on', async () => {
    const { read } = open({ f: 'a\r\nb\r\nc\r\nd', empty: '' });
    expect((await read('f', { first: 2, limit: 2 })).text).toBe('2\tb\n3\tc\n[Lines 2-3 of 4. Continue from line 4.]');
    expect((await read('f', { first: 4 })).text).toBe('4\td');
    await expect(read('f', { first: 5 })).rejects.toThrow('only 4 lines');
    expect((await read('empty')).text).toBe('(empty file)');
  });

  test('lines that cross chunks arrive whole', async () => {
    const { read } = open({ f: `${'x'.repeat(2 ** 20 - 3)}\n漢字漢字\n` });
    const { text } = await read('f');
    expect(text).toContain('…\n2\t漢字漢字\n[Lines that end in … were cut');
  });

  test('refuses what is not a text file', async () => {
    const { project, read } = open({ binary: Buffer.from([1, 0, 2]) });
    execFileSync('mkfifo', [project.path('fifo')]);
    await expect(read('fifo')).rejects.toThrow('not a regular file');
    await expect(read('/dev/zero')).rejects.toThrow('not a regular file');
    await expect(read('binary')).rejects.toThrow('binary');
  });

  test('pages a 2 GB log that is too large to edit', async () => {
    const { project, context, read } = open({ log: 'entry\n'.repeat(5000) });
    truncateSync(project.path('log'), 2 ** 31);
    expect((await read('log', { first: 3, limit: 1 })).text).toBe(
      '3\tentry\n[Lines 3-3 of a 2048 MB file. Continue from line 4.]',
    );
    expect(() => replaceInFile(context, 'log', 'a', 'b')).toThrow('64 MB limit');
  });

  test('an image is judged by its bytes', async () => {
    const wide = Buffer.from(PNG);
    wide.writeUInt32BE(9000, 16);
    const { read } = open({
      'a.jpg': PNG,
      'text.png': 'words',
      'wide.png': wide,
      'big.png': Buffer.concat([PNG], 5e6),
    });
    expect((await read('a.jpg')).images).toEqual([{ mediaType: 'image/png', base64: PNG.toString('base64') }]);
    expect(await read('text.png')).toEqual({ text: '1\twords', headline: '1 line' });
    await expect(read('wide.png')).rejects.toThrow('9000x1');
    await expect(read('big.png')).rejects.toThrow('limit for images');
  });
});

const TREE = {
  '.gitignore': 'node_modules\n*.gen.ts\n',
  '.git/config': 'needle',
  '.github/ci.yml': 'needle',
  'node_modules/a/index.ts': 'needle',
  'src/node_modules/b.ts': 'needle',
  'src/a.ts': 'one\r\nNeedle\r\n',
  'src/a.gen.ts': 'needle',
  'src/deep/b.py': 'needle',
};

describe('searching', () => {
  test('groups by file the matches in what git does not ignore', async () => {
    const { search } = open(TREE);
    expect(await search('needle$')).toBe('.github/ci.yml\n1:needle\n\nsrc/a.ts\n2:Needle\n\nsrc/deep/b.py\n1:needle');
    expect(await search('Needle', {}, true)).toBe('src/a.ts\n2:Needle');
    expect(await search('needle', { path: 'src/a.ts' })).toBe('src/a.ts\n2:Needle');
    expect(await search('needle', { path: 'node_modules' })).toContain('node_modules/a/index.ts');
    expect(await search('absent')).toBe('No matches.');
    expect(await search('needle', { glob: '*.none' })).toBe('No matches.');
  });

  test('a pattern is only ever a pattern', async () => {
    const { search, list } = open({ f: '--version $(touch x)' });
    expect(await search('--version')).toContain('1:--version');
    expect(await search('\\$\\(touch x\\)')).toContain('touch x');
    await expect(search('(')).rejects.toThrow(/unclosed group/);
    expect(await list()).toEqual(['f']);
  });

  test('says that it has cut a huge line or a million lines', async () => {
    const { search } = open({ long: `hit${'x'.repeat(5e6)}`, many: 'row\n'.repeat(1e6) });
    const [long, many] = [await search('hit'), await search('row')];
    expect(long).toMatch(/^long\n1:hitx{297} \[\.\.\. omitted/);
    expect(many.split('\n')).toHaveLength(203);
    expect(many).toContain('Stopped after 200 matches');
  });
});

describe('listing', () => {
  test.each([
    [undefined, ['.github/ci.yml', '.gitignore', 'src/a.ts', 'src/deep/b.py']],
    ['*.ts', ['src/a.ts']],
    ['**/*', ['.github/ci.yml', '.gitignore', 'src/a.ts', 'src/deep/b.py']],
    ['src/**', ['src/a.ts', 'src/deep/b.py']],
    ['src/*', ['src/a.ts']],
    ['./src/**/*.py', ['src/deep/b.py']],
    ['**/*.{ts,py}', ['src/a.ts', 'src/deep/b.py']],
    ['{src/deep/*,.github/*}', ['.github/ci.yml', 'src/deep/b.py']],
    ['!src', ['.github/ci.yml', '.gitignore']],
  ])('the glob %s never brings ignored files back', async (glob, files) => {
    expect((await open(TREE).list({ glob })).filter((line) => !line.startsWith('[Also here'))).toEqual(files);
  });

  test('a large tree shows its top levels with counts', async () => {
    const many = Object.fromEntries(Array.from({ length: 450 }, (_, i) => [`src/gen/${i}.ts`, '']));
    expect(await open({ ...many, 'a.md': '', 'src/b.ts': '' }).list()).toEqual([
      'a.md',
      'src/b.ts',
      'src/gen/ (450 files)',
      '[452 files in all. List a folder or use a glob to see the rest.]',
    ]);
  });
});

test('an ignore file above a folder that is no repository hides nothing', async () => {
  const { search } = open({ '../.gitignore': '*', '.gitignore': 'out\n', 'a/f': 'x', 'a/out': 'x' });
  expect([await search('x'), await search('x', { path: 'a' })]).toEqual(['a/f\n1:x', 'a/f\n1:x']);
});

test('a pattern can span lines', async () => {
  expect(await open({ f: 'a\nb\nc\n' }).search('a\\nb')).toBe('f\n1:a\n2:b');
});

test('a listing names what it leaves out', async () => {
  const { list, project } = open({ '.gitignore': 'dist', 'dist/x': '' });
  execFileSync('ln', ['-s', 'dist', project.path('link')]);
  expect((await list()).at(-1)).toContain('dist/, link -> dist');
});
