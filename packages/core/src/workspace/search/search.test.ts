import { execFileSync } from 'node:child_process';
import { call, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { open } from '../test-context.ts';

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
    expect(await search('needle', { glob: '*.none' })).toBe('No matches.\n[No file fits the path and glob.]');
  });

  test('a type and a glob both narrow it', async () => {
    const { search } = open(TREE);
    expect(await search('needle', { glob: 'src/**', type: 'py' })).toBe('src/deep/b.py\n1:needle');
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
    expect(long).toMatch(/^long\n1:hitx{297}…$/);
    expect(many.split('\n')).toHaveLength(203);
    expect(many).toContain('1000000 matches in 1 file; 200 are shown');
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

const PROJECT = {
  '.gitignore': 'node_modules/\ndist/\nlib/\nTODO.txt\n*.log\n',
  '.ignore': 'hidden.ts\n',
  'node_modules/pack/dist/index.js': 'needle',
  'node_modules/router/lib/route.js': 'needle',
  'node_modules/router/TODO.txt': 'needle',
  'TODO.txt': 'needle',
  'logs/today.log': 'needle',
  'src/lib/api.ts': 'needle',
  'src/hidden.ts': 'needle',
  'app/(shop)/cart/page.tsx': 'needle',
  'app/shop/page.tsx': 'needle',
  'pages/[id].tsx': 'needle',
  'pages/i.tsx': 'needle',
  'pages/[...slug]/view.vue': 'needle',
  'shared/button.js': 'needle',
};

function repository() {
  const opened = open(PROJECT);
  opened.project.sh('ln -s shared ui; git init -q; git add -A; git add -f src/lib/api.ts');
  return opened;
}

describe('what the model names is searched and listed', () => {
  test.each([
    [{ path: 'node_modules/pack' }, 'node_modules/pack/dist/index.js'],
    [{ glob: 'node_modules/router/**' }, 'node_modules/router/TODO.txt node_modules/router/lib/route.js'],
    [{ glob: '**/router/**/*.js' }, 'node_modules/router/lib/route.js'],
    [{ glob: 'TODO.txt' }, 'TODO.txt'],
    [{ glob: '*.log' }, 'logs/today.log'],
    [{ path: 'logs' }, 'logs/today.log'],
    [{ path: 'src' }, 'src/hidden.ts src/lib/api.ts'],
    [{ path: 'src', glob: 'src/lib/*.ts' }, 'src/lib/api.ts'],
    [{ glob: 'app/(shop)/**/*.tsx' }, 'app/(shop)/cart/page.tsx'],
    [{ glob: 'pages/[id].tsx' }, 'pages/[id].tsx'],
    [{ glob: '**/[...slug]/*' }, 'pages/[...slug]/view.vue'],
    [{ glob: '*.vue, *.js' }, 'pages/[...slug]/view.vue shared/button.js'],
    [{ glob: '*.ts,!lib' }, 'src/hidden.ts'],
    [{ glob: 'ui/*.js' }, 'shared/button.js'],
    [{ glob: 'cart/*.TSX' }, 'app/(shop)/cart/page.tsx'],
    [{ glob: '*.vue *.js' }, 'pages/[...slug]/view.vue shared/button.js'],
    [{ glob: 'shared' }, 'shared/button.js'],
  ])('%j', async (scope, files) => {
    const { search, list } = repository();
    const isFile = (line: string) => !line.startsWith('[');
    const found = await search('needle', { ...scope, output: 'files' });
    expect(found.split('\n').filter(isFile)).toEqual(files.split(' '));
    expect((await list(scope)).filter(isFile)).toEqual(files.split(' '));
  });

  test('what a submodule tracks', async () => {
    const { search, project } = open({ 'sub/.gitignore': 'gen', 'sub/gen/a': 'needle' });
    project.sh('git init -q; (cd sub; git init -q; git add -f .; git commit -qm one); git submodule add -q ./sub sub');
    expect(await search('needle')).toBe('sub/gen/a\n1:needle');
  });

  test('an absolute glob', async () => {
    const { search, project } = repository();
    expect(await search('needle', { glob: `${project.cwd}/shared/*.js` })).toBe('shared/button.js\n1:needle');
  });
});

describe('an empty result', () => {
  test('says where ignored files match, and which links were not followed', async () => {
    const { search, project } = open({ '.gitignore': 'dist/', 'a/dist/x.js': 'rare\nrare', 'a/b': '', '../out/c': '' });
    project.sh('ln -s ../../out a/link');
    expect((await search('rare')).split('\n')).toEqual([
      'No matches.',
      '[There are matches in what git ignores: a/dist/x.js (2). Give one as path to see them.]',
      '[Links were not followed: a/link. Give one as path to follow it.]',
    ]);
  });

  test('says what has changed since the last search that found nothing', async () => {
    const { search, project } = open({ 'a/b/source': 'x', 'a/b/other': 'x', 'a/.gitignore': '*.log' });
    // A listing is used again only if all that it rests on is older.
    project.sh('sleep 0.1');
    expect(await search('rare')).toBe('No matches.');
    project.sh('echo rare > a/b/new.log');
    expect(await search('rare')).toContain('what git ignores: a/b/new.log');
  });

  test('names a link that fits the glob', async () => {
    const { search, list, project } = open({ a: 'rare' });
    project.sh('ln -s a b.md');
    expect(await search('rare', { glob: '*.md' })).toContain('Links were not followed: b.md.');
    expect((await list({ glob: '*.md' })).at(-1)).toContain('Links were not followed: b.md.');
  });

  test('names a binary file that matches', async () => {
    expect(await open({ f: 'a\0rare' }).search('rare')).toBe('No matches.\n[Binary files that match, not shown: f]');
  });

  test.each(['rows[0]', 'sum(rows', 'absent\\|rows'])('gives way to another reading of %s', async (pattern) => {
    expect(await open({ f: 'sum(rows[0])' }).search(pattern)).toMatch(/^\[No matches as a .*\]\nf\n1:sum/);
  });
});

describe('a search shows nothing that reading would ask about', () => {
  test('and its answer is the same whether or not a secret matches', async () => {
    const queries = ['hunter2', 'absent'].flatMap((pattern) =>
      [{}, { glob: '.env' }, { glob: 'conf/**' }, { path: 'conf' }].map((scope) =>
        call('ripgrep', { pattern, ...scope }),
      ),
    );
    const files = { '.gitignore': '.env\nconf/', '.env': 'A=hunter2', 'conf/.env': 'B=hunter2' };
    const { agent, server } = await start([...queries, 'ok'], { files });
    await agent.prompt('go');
    expect(server.toolResults.slice(0, 4)).toEqual(server.toolResults.slice(4));
    expect(server.toolResults[0]).toContain('Not searched: 1 protected file, .env.');
  });

  test('also by a glob that leads out of the workspace', async () => {
    const globs = ['../out/*', 'link/*', 'link/[a-z]/*', 'l*/note', '{link,x}/note'];
    const { agent, server } = await start([...globs.map((glob) => call('ripgrep', { pattern: '.', glob })), 'ok'], {
      files: { '../out/note': 'hunter2', '../out/a/note': 'hunter2' },
      before: "ln -s ../out link; ln -s ../out 'l*'",
    });
    await agent.prompt('go');
    expect(server.toolResults.map((text) => text.split(/[:.]/)[0])).toEqual([
      ...Array(3).fill('Denied'),
      ...Array(2).fill('No matches'),
    ]);
  });
});

test('a match far along a line is shown with the text round it', async () => {
  const text = await open({ f: `${'é'.repeat(12_000)}before needle after${'x'.repeat(5000)}` }).search('needle');
  expect(text).toMatch(/^f\n1:\[column 24008\] …é+before needle afterx+…$/);
});

test('a cut result has the total, and says where the rest is', async () => {
  const { search } = open({ 'a/1': 'x\n'.repeat(150), 'b/2': 'x\n'.repeat(100), 'c/3': 'x\n'.repeat(70) });
  expect(await search('x')).toMatch(
    /\n50:x\n\n\[320 matches in 3 files; 200 are shown. The others: c\/3 \(70\), b\/2 \(50\)\./,
  );
});

test('context lines stand round each match, with a mark between groups', async () => {
  const { search } = open({ f: 'a\nhit\nb\nc\nd\nhit\n' });
  expect(await search('hit', { context: 1 })).toBe('f\n1-a\n2:hit\n3-b\n--\n5-d\n6:hit');
  expect(await search('^b', { after: 1 })).toBe('f\n3:b\n4-c');
});

test('matches are counted by file', async () => {
  const { search } = open({ a: 'x\nx', 'line\nbreak': 'x' });
  expect(await search('x', { output: 'count' })).toBe('a: 2\nline\nbreak: 1\n[3 in all.]');
});

test('outside a repository, all of an ignored folder is searched when it is named', async () => {
  const { search } = open({ '.gitignore': 'vendor\ndist\n', 'vendor/lib/dist/a.js': 'needle' });
  expect(await search('needle', { path: 'vendor' })).toContain('vendor/lib/dist/a.js');
});
