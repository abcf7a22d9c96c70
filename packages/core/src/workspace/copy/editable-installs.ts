// After `pip install -e .` in an environment outside the project, Python imports the original's code from any folder.
// A check in a copy would then judge the code without the patch.
import { basename, dirname, join } from 'node:path';
import { namesIn } from '../../base/any-case.ts';
import type { Env } from '../../base/env.ts';
import { isUnder, realPath } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';

const entriesOf = (folder: string) => namesIn(folder).map((name) => join(folder, name));

/** The folders of packages of each Python on the search path, and of the user's own. */
function sitePackages({ PATH = '' }: Env, home: string): string[] {
  const prefixes = PATH.split(':').flatMap((folder) => {
    const isPyenv = basename(folder) === 'shims';
    return isPyenv ? entriesOf(join(dirname(folder), 'versions')) : dirname(folder);
  });
  return [...new Set([...prefixes, join(home, '.local')])]
    .flatMap((prefix) => entriesOf(join(prefix, 'lib')))
    .filter((folder) => basename(folder).startsWith('python'))
    .flatMap((folder) => [join(folder, 'site-packages'), join(folder, 'dist-packages')]);
}

/** The folders in which this file of an installation has Python look for packages. */
function foldersNamedBy(file: string): string[] {
  if (file.endsWith('.pth')) return smallText(file).split(/\r?\n/);
  if (!basename(file).startsWith('__editable__')) return [];
  // Setuptools writes a module that maps each package's name to its folder.
  const mapping = /^MAPPING\b.*/m.exec(smallText(file))?.[0] ?? '';
  return [...mapping.matchAll(/'\w+': '([^']+)'/g)].map(([, path = '']) => dirname(path));
}

/** The folders of `project` from which an environment outside it imports. */
export function editableFolders(project: string, env: Env, home: string): string[] {
  const folders = sitePackages(env, home)
    .filter((folder) => !isUnder(folder, project))
    .flatMap(entriesOf)
    .flatMap(foldersNamedBy)
    .filter((line) => line.startsWith('/'))
    .map((folder) => realPath(folder));
  return [...new Set(folders.filter((folder) => isUnder(folder, project)))];
}
