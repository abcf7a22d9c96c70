// A repository's refs and index when a session began, so that a replay's commits find them as the recorded ones did.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { findRepository } from '../../base/git.ts';
import type { Store } from './store.ts';
import { statOf } from './version.ts';

export function saveRefs(store: Store, root: string): string | undefined {
  const { gitDir, commonDir } = findRepository(root) ?? {};
  if (!statOf(`${commonDir}/refs`)) return undefined;
  const refs = (readdirSync(`${commonDir}/refs`, { recursive: true }) as string[]).map((name) => `refs/${name}`);
  const files = [
    ...['HEAD', 'index'].map((name) => [name, gitDir]),
    ...['packed-refs', 'logs/refs/stash', ...refs].map((name) => [name, commonDir]),
  ];
  return store.putJson(
    files.flatMap(([name, folder]) =>
      statOf(`${folder}/${name}`)?.isFile() ? [[name, store.put(readFileSync(`${folder}/${name}`))]] : [],
    ),
  );
}

/** Only ever for a copy. */
export function restoreRefs(store: Store, ref: string, gitDir: string): void {
  const files = store.getJson<[string, string][]>(ref);
  if (!files) return;
  for (const name of ['refs', 'packed-refs', 'index', 'logs'])
    rmSync(`${gitDir}/${name}`, { recursive: true, force: true });
  mkdirSync(`${gitDir}/refs`);
  for (const [name, content] of files) {
    mkdirSync(dirname(`${gitDir}/${name}`), { recursive: true });
    writeFileSync(`${gitDir}/${name}`, store.get(content) ?? '');
  }
}
