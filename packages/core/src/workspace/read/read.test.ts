import { execFileSync } from 'node:child_process';
import { readdirSync, truncateSync } from 'node:fs';
import { PNG } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { replaceInFile, writeFile } from '../file-engine.ts';
import { open } from '../test-context.ts';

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
    });
    expect((await read('a.jpg')).images).toEqual([{ mediaType: 'image/png', base64: PNG.toString('base64') }]);
    expect(await read('text.png')).toEqual({ text: '1\twords', headline: '1 line' });
    await expect(read('wide.png')).rejects.toThrow('9000x1');
  });
});

describe('encodings', () => {
  const TEXT = '\ufeffcafé\r\n漢字 😀\r\n';
  const UTF16 = {
    little: (text) => Buffer.from(text, 'utf16le'),
    big: (text) => Buffer.from(text, 'utf16le').swap16(),
  };

  test.each(Object.keys(UTF16))('%s-endian UTF-16 is read, searched and edited, and stays UTF-16', async (order) => {
    const { read, search, context, project } = open({ f: UTF16[order](TEXT) });
    expect((await read('f')).text).toBe('1\tcafé\n2\t漢字 😀');
    expect(await search('漢字')).toBe('f\n2:漢字 😀');
    replaceInFile(context, 'f', 'café', 'thé\nvert');
    expect(project.sh('base64 -w0 f')).toBe(UTF16[order]('\ufeffthé\r\nvert\r\n漢字 😀\r\n').toString('base64'));
  });

  test.each([
    ['Latin-1', [0xe9]],
    ['GBK', [0xc4, 0xe3, 0xba, 0xc3]],
  ])('%s is named as a cause, with the line', async (_, bytes) => {
    const { read } = open({ f: Buffer.concat([Buffer.from('a = 1\n# '), Buffer.from(bytes), Buffer.from('\n')]) });
    expect((await read('f')).text).toMatch(/^1\ta = 1\n.*\n\[f is not UTF-8, from line 2 on\..*iconv/);
  });

  test('a replacement character that is really in the file is no sign of another encoding', async () => {
    expect((await open({ f: '\ufffd' }).read('f')).text).toBe('1\t\ufffd');
  });
});

test('a file whose lines end in carriage returns is read and edited by line', async () => {
  const { read, context, project } = open({ f: 'a\rb\r' });
  expect((await read('f')).text).toBe('1\ta\n2\tb');
  replaceInFile(context, 'f', 'a\nb', 'a\nx\nb');
  expect(project.read('f')).toBe('a\rx\rb\r');
});

test('a file that does not exist is answered with those of like names', async () => {
  await expect(open({ 'App.tsx': '', 'b.ts': '' }).read('app.ts')).rejects.toThrow('Its folder has App.tsx.');
});

test('a long line that is read alone comes whole', async () => {
  const line = `${'x'.repeat(30_000)}end`;
  expect((await open({ f: `a\n${line}` }).read('f', { first: 2, limit: 1 })).text).toBe(`2\t${line}`);
});

describe('a name that only looks like the one on the disk', () => {
  test.each([
    ['Screenshot at 9.41.00\u202fAM.txt', 'Screenshot at 9.41.00 AM.txt'],
    ['re\u0301sume\u0301.md', 'résumé.md'],
    ['Jo’s cafe\u0301/menu.md', "Jo's café/menu.md"],
  ])('%s is read and overwritten, with no twin', async (stored, typed) => {
    const { read, context, project } = open({ [stored]: 'old' });
    expect((await read(typed)).text).toBe('1\told');
    writeFile(context, typed, 'new');
    expect([project.read(stored), readdirSync(project.cwd).length]).toEqual(['new', 1]);
  });

  test('is not guessed at where two files look like it', async () => {
    const { read } = open({ 'a\u00a0b': '', 'a\u202fb': '' });
    await expect(read('a b')).rejects.toThrow('does not exist');
  });
});
