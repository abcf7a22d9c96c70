// A ref is a file of its own or a line of `packed-refs`, and `git gc` turns the one into the other. So the log says what
// each ref pointed to, beside how the files changed.
import type { Store } from '../store/store.ts';
import type { Change, Version } from '../version.ts';
import { commonDirOf, nameIn, roleOf } from './layout.ts';

const PACKED_REF = /^([\da-f]{40,64}) (refs\/\S+)$/gm;

/** HEAD and its branch are listed even if they stayed, since the index means something only beside them. */
export interface RefChange {
  gitDir: string;
  name: string;
  before?: string;
  after?: string;
}

export type VersionAt = (path: string) => Version | undefined;

/** The refs of a repository in some state of its files. */
export class Refs {
  readonly #store: Store;
  readonly #versionAt: VersionAt;
  readonly #packed = new Map<string, Map<string, string>>();

  constructor(store: Store, versionAt: VersionAt) {
    this.#store = store;
    this.#versionAt = versionAt;
  }

  text(path: string): string | undefined {
    const version = this.#versionAt(path);
    return version?.type === 'file' ? this.#store.get(version.ref)?.toString() : undefined;
  }

  packed(gitDir: string): Map<string, string> {
    let refs = this.#packed.get(gitDir);
    if (!refs) {
      const lines = this.text(`${gitDir}/packed-refs`)?.matchAll(PACKED_REF) ?? [];
      refs = new Map(Array.from(lines, ([, commit = '', name = '']) => [name, commit]));
      this.#packed.set(gitDir, refs);
    }
    return refs;
  }

  /** An object's name, or `ref: ` and the name of another ref. */
  value(gitDir: string, name: string): string | undefined {
    return this.text(`${gitDir}/${name}`)?.trim() ?? this.packed(gitDir).get(name);
  }

  /** The ref that is checked out. Undefined if HEAD is detached. */
  branch(gitDir: string): string | undefined {
    return /^ref: (refs\/\S+)$/.exec(this.value(gitDir, 'HEAD') ?? '')?.[1];
  }
}

/** `packed-refs` without these refs. The line after an annotated tag's names its commit, and goes with it. */
export function withoutRefs(packedRefs: string, names: Set<string>): string {
  return packedRefs.replace(/^[\da-f]+ (\S+)\n(\^[\da-f]+\n)?/gm, (lines, name) => (names.has(name) ? '' : lines));
}

/** The refs that are not the same in two states, given the files that are not. */
export function refsThatDiffer(changes: Change[], a: Refs, b: Refs): RefChange[] {
  const candidates = new Map<string, { gitDir: string; name: string }>();
  for (const { path, gitDir } of changes) {
    const role = gitDir && roleOf(gitDir, path);
    if (!gitDir || (role !== 'ref' && role !== 'packed-refs')) continue;
    const names = role === 'ref' ? [nameIn(gitDir, path)] : [...a.packed(gitDir).keys(), ...b.packed(gitDir).keys()];
    for (const name of names) candidates.set(`${gitDir}/${name}`, { gitDir, name });
  }
  return [...candidates.values()]
    .map(({ gitDir, name }) => ({ gitDir, name, before: a.value(gitDir, name), after: b.value(gitDir, name) }))
    .filter(({ before, after }) => before !== after);
}

/** What these changes did to refs. `unchanged` gives the files that they did not touch. */
export function refChangesIn(store: Store, changes: Change[], unchanged: VersionAt): RefChange[] {
  const inGit = new Map(changes.flatMap((change) => (change.gitDir ? [[change.path, change]] : [])));
  const stateOf = (side: 'before' | 'after') =>
    new Refs(store, (path) => (inGit.has(path) ? inGit.get(path)?.[side] : unchanged(path)));
  const before = stateOf('before');
  const after = stateOf('after');
  const moved = refsThatDiffer([...inGit.values()], before, after);
  const all = new Map(moved.map((change) => [`${change.gitDir}/${change.name}`, change]));
  const list = (gitDir: string, name: string) =>
    all.set(`${gitDir}/${name}`, {
      gitDir,
      name,
      before: before.value(gitDir, name),
      after: after.value(gitDir, name),
    });

  const checkouts = changes.flatMap(({ path, gitDir }) =>
    gitDir && roleOf(gitDir, path) === 'checkout' ? gitDir : [],
  );
  for (const gitDir of new Set(checkouts)) {
    list(gitDir, 'HEAD');
    const branch = after.branch(gitDir);
    if (branch) list(commonDirOf(gitDir), branch);
  }
  return [...all.values()];
}
