// One entry of the log. The journal's `checkpoint` event holds its reference.
import { REGENERATED } from '../walk.ts';
import type { RefChange } from './git/refs.ts';
import type { Store } from './store/store.ts';
import { type Change, isUnkept, type Version } from './version.ts';

export interface Operation {
  changes: Change[];
  refs: RefChange[];
  /** Format 1 did not keep git's files in the log. It noted in words how HEAD and the stash had moved. */
  remarks?: string[];
  /** And if a repository was destroyed, it named a folder of the store with a copy. */
  rescues?: Rescue[];
}

export interface Rescue {
  path: string;
  copy: string;
  onlyObjects: boolean;
}

type Format1Change = Change & { remark?: string; rescued?: string; damaged?: boolean };

function fromFormat1(entries: Format1Change[]): Operation {
  const stamps = new Map(entries.flatMap(({ before }) => (isUnkept(before) ? [[before.id, before.stamp]] : [])));
  // It went by a folder's name, and gave no stamp to a large file that had been moved.
  const completed = (path: string, version: Version | undefined): Version | undefined => {
    if (version?.type === 'skipped' && REGENERATED.test(path)) return { ...version, reason: 'regenerated' };
    return version?.type === 'large' ? { ...version, stamp: version.stamp ?? stamps.get(version.id) } : version;
  };
  const changes = entries
    .filter(({ remark, rescued }) => !remark && !rescued)
    .map(({ path, before, after, shared, foreign }) => ({
      path,
      before: completed(path, before),
      after: completed(path, after),
      shared,
      foreign,
    }));
  return {
    changes,
    refs: [],
    remarks: entries.flatMap(({ remark }) => remark ?? []),
    rescues: entries.flatMap(({ path, rescued, damaged = false }) =>
      rescued ? { path, copy: rescued, onlyObjects: damaged } : [],
    ),
  };
}

export class PrunedError extends Error {
  constructor() {
    super('That checkpoint has been pruned from the store, so nothing was changed.');
  }
}

export function readOperation(store: Store, ref: string): Operation {
  const stored = store.getJson<Operation | Format1Change[]>(ref);
  if (!stored) throw new PrunedError();
  return Array.isArray(stored) ? fromFormat1(stored) : stored;
}
