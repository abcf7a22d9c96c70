// A tree in the store. A snapshot lists only what differs from the one before it, so the store grows by what changed.
import { outerFirst } from './paths.ts';
import type { Store } from './store/store.ts';
import { type Node, type Stamp, Tree } from './tree.ts';
import type { Version } from './version.ts';

/** Past this many snapshots that build on each other, the next one lists everything again. */
const LONGEST_CHAIN = 300;

/** A row without a version removes its path. */
type Row = [path: string, version: Version | null, stamp?: Stamp | null];

/** Where the workspace's repository was, as paths of the tree. */
export interface GitPlaces {
  gitDir: string;
  commonDir: string;
}

interface Part {
  base?: string;
  roots: string[];
  repository?: GitPlaces;
  rows: Row[];
}

export interface Snapshot {
  tree: Tree;
  repository?: GitPlaces;
  /** The references of the parts that it is made of, the oldest first. */
  chain: string[];
  /** The rows of all those parts. */
  rowCount: number;
}

function readPart(store: Store, ref: string): Part | undefined {
  const stored = store.getJson<Part | Row[]>(ref);
  // Format 1 stored the rows alone, and none for the root.
  return Array.isArray(stored) ? { roots: ['.'], rows: [['.', { type: 'folder', mode: 0o755 }], ...stored] } : stored;
}

/** A file is read again if its content has been pruned. */
const isStampGood = (store: Store, version: Version) => version.type !== 'file' || store.adopt(version.ref);

/** Undefined if it has been pruned. `roots` take the place of those that it had. */
export function loadSnapshot(store: Store, ref: string, roots?: string[]): Snapshot | undefined {
  const parts: Part[] = [];
  const chain: string[] = [];
  for (let next: string | undefined = ref; next !== undefined; next = parts[0]?.base) {
    const part = readPart(store, next);
    if (!part) return undefined;
    store.adopt(next);
    parts.unshift(part);
    chain.unshift(next);
  }
  const newest = parts.at(-1);
  const tree = new Tree(roots ?? newest?.roots ?? []);
  let rowCount = 0;
  for (const { rows } of parts) {
    rowCount += rows.length;
    for (const [path, version, stamp] of rows) {
      if (version) tree.set(path, version, stamp && isStampGood(store, version) ? stamp : undefined);
      else tree.remove(path);
    }
  }
  tree.touched.clear();
  const hasSameRoots = String(tree.roots) === String(newest?.roots);
  return { tree, repository: newest?.repository, chain: hasSameRoots ? chain : [], rowCount };
}

const rowOf = (path: string, node: Node | undefined): Row => [path, node?.version ?? null, node?.stamp];

/** Stores a tree that has been walked since it was loaded or stored. The last reference of the new chain stands for it. */
export function saveSnapshot(store: Store, snapshot: Snapshot): Snapshot {
  const { tree, repository, chain, rowCount } = snapshot;
  const { roots, touched } = tree;
  const canBuildOn = chain.length > 0 && chain.length < LONGEST_CHAIN && rowCount + touched.size < 2 * tree.size;
  if (canBuildOn && !touched.size) return snapshot;
  const rows = canBuildOn
    ? [...touched].sort(outerFirst).map((path) => rowOf(path, tree.get(path)))
    : Array.from(tree.entries(), ([path, node]) => rowOf(path, node));
  const earlier = canBuildOn ? chain : [];
  const part: Part = { base: earlier.at(-1), roots, repository, rows };
  touched.clear();
  return {
    tree,
    repository,
    chain: [...earlier, store.putJson(part)],
    rowCount: (canBuildOn ? rowCount : 0) + rows.length,
  };
}
