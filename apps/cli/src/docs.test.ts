import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
const CODE_BLOCK = /^ *```.*?^ *```/gms;
const INLINE_CODE = /(`+).+?\1/g;

function pagesIn(folder: string): string[] {
  const names = readdirSync(join(ROOT, folder)).filter((name) => name.endsWith('.md'));
  return names.map((name) => join(folder, name));
}

function proseOf(page: string): string {
  return readFileSync(join(ROOT, page), 'utf8').replace(CODE_BLOCK, '');
}

/** The anchor that GitHub gives a heading. */
function anchorOf(heading: string): string {
  const plain = heading.toLowerCase().replace(/[^\w -]/g, '');
  return plain.replaceAll(' ', '-');
}

function anchorsOf(page: string): string[] {
  const headings = proseOf(page).match(/(?<=^#+ ).+/gm) ?? [];
  return headings.map(anchorOf);
}

/** The links of a page to files of this repository. */
function linksOf(page: string): string[] {
  const withoutCode = proseOf(page).replace(INLINE_CODE, '');
  const links = withoutCode.match(/(?<=\]\()[^)\s]+/g) ?? [];
  return links.filter((link) => !URL.canParse(link));
}

function leadsSomewhere(page: string, link: string): boolean {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(join(ROOT, target))) return false;
  return !anchor || anchorsOf(target).includes(anchor);
}

test('every link in the docs leads to a file and a heading that exist', () => {
  const broken = [...pagesIn('.'), ...pagesIn('docs')].flatMap((page) => {
    const links = linksOf(page).filter((link) => !leadsSomewhere(page, link));
    return links.map((link) => `${page}: ${link}`);
  });
  expect(broken).toEqual([]);
});

test('the README links to every page of the manual', () => {
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(pagesIn('docs')));
});
