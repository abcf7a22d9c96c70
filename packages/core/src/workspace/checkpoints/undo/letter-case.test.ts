// A disk that ignores letter case, emulated: each call of `node:fs` finds a name however it is spelled.
import { scratchProject } from '@tarn/testkit/vitest';
import { expect, test, vi } from 'vitest';
import { Store } from '../store/store.ts';
import { overwrite } from './overwrite.ts';

vi.mock('node:fs', async (original) => {
  const fs: any = await original();
  const spelledAsOnDisk = (path) =>
    path.split('/').reduce((folder, name) => {
      const names = fs.statSync(`${folder}/`, { throwIfNoEntry: false }) ? fs.readdirSync(`${folder}/`) : [];
      return `${folder}/${names.find((each) => each.toLowerCase() === name.toLowerCase()) ?? name}`;
    });
  const folded = (argument) => (String(argument).includes('/folding/') ? spelledAsOnDisk(argument) : argument);
  const wrapped = Object.entries(fs).map(([name, member]: [string, any]) =>
    name.endsWith('Sync') ? [name, (...args) => member(...args.map(folded))] : [name, member],
  );
  return Object.fromEntries(wrapped);
});

test.each([
  ['readme.md', 'README.md'],
  ['docs/guide.md', 'Docs/guide.md'],
])('%s, renamed to %s, is renamed back', (old, renamed) => {
  const project = scratchProject({ [`folding/${renamed}`]: 'text' });
  const store = new Store(project.path('store'));
  store.open();
  const versions = {
    file: { type: 'file', mode: 0o644, ref: store.put(Buffer.from('text')) },
    folder: { type: 'folder', mode: 0o755 },
  };
  const changesOf = (path, side) => [
    { path, [side]: versions.file },
    ...(path.includes('/') ? [{ path: path.split('/')[0], [side]: versions.folder }] : []),
  ];
  expect(
    overwrite(store, project.path('folding'), [...changesOf(renamed, 'before'), ...changesOf(old, 'after')]),
  ).toEqual([]);
  expect(project.sh(`cd folding; find * -type f; cat ${old}`)).toBe(`${old}\ntext`);
});
