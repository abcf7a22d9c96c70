// The one account of changes: what any run of steps adds up to, for every list, diff and patch.
import { basename, dirname } from 'node:path';
import { addTo } from '../../base/lists.ts';
import type { FileChange } from '../../protocol/index.ts';
import { describeChange } from '../edit/diff.ts';
import { alphabetically } from './paths.ts';
import { hashOf, lengthOf } from './store/refs.ts';
import type { Store } from './store/store.ts';
import { type Change, isFolder, same, type Version } from './version.ts';

const LARGEST_DIFFED_BYTES = 2 ** 22;
const BINARY_PROBE_BYTES = 8192;

export interface NetChange extends Change {
  /** The file was renamed, and `before` is what stood at this path. */
  from?: string;
  /** The content of `before`, with the edits that someone else made between the steps. */
  beforeText?: string;
  /** It includes edits that someone else made between the steps. */
  mixed?: boolean;
}

/** What tells that a file which appears is one that has gone. All empty files are alike, so they have none. */
function contentKey(version: Version | undefined): string | undefined {
  if (version?.type === 'large') return version.id;
  return version?.type === 'file' && lengthOf(version.ref) ? hashOf(version.ref) : undefined;
}

/** For each new path among one step's changes, the path that its content has left. One of the same name comes first. */
function renamesIn(changes: Change[]): Map<string, string> {
  const gone = new Set(changes.filter(({ before, after }) => !after && contentKey(before)).sort(alphabetically));
  const added = gone.size ? changes.filter(({ before }) => !before).sort(alphabetically) : [];
  const renames = new Map<string, string>();
  for (const nameOf of [basename, () => '']) {
    const keyOf = ({ path, before, after }: Change) => `${contentKey(before ?? after)} ${nameOf(path)}`;
    const sources = new Map<string, Change[]>();
    for (const change of [...gone].reverse()) addTo(sources, keyOf(change), change);
    for (const change of added) {
      const source = renames.has(change.path) ? undefined : sources.get(keyOf(change))?.pop();
      if (!source) continue;
      renames.set(change.path, source.path);
      gone.delete(source);
    }
  }
  return renames;
}

/** Adds up steps: from how each path stood before the first to how the last left it. Git's own files are left out. */
export class Account {
  readonly #changes = new Map<string, Change>();
  /** For a path that a file was renamed to, the path that the file had at first. */
  readonly #origins = new Map<string, string>();
  /** By path: from how one step left it to how the next found it, wherever those differ. */
  readonly #editsBetween = new Map<string, Change[]>();

  constructor(steps: Change[][] = []) {
    for (const changes of steps) this.add(changes);
  }

  add(all: Change[]): void {
    const changes = all.filter(({ gitDir }) => !gitDir);
    for (const { path, before, after, ignored } of changes) {
      const soFar = this.#changes.get(path);
      if (!soFar) this.#editsBetween.delete(path);
      else if (!same(soFar.after, before)) this.#noteEditBetween({ path, before: soFar.after, after: before });
      const first = soFar ?? { before };
      if (same(first.before, after)) this.#changes.delete(path);
      else this.#changes.set(path, { path, before: first.before, after, ignored });
    }
    for (const [path, from] of renamesIn(changes.filter(({ ignored }) => !ignored))) {
      this.#origins.set(path, this.#origins.get(from) ?? from);
      this.#origins.delete(from);
      this.#editsBetween.set(path, [...this.editsBetween(from)]);
    }
  }

  /** A renamed file may get its first name back, so the edit is noted there too. */
  #noteEditBetween(edit: Change): void {
    const origin = this.#origins.get(edit.path) ?? edit.path;
    for (const path of new Set([edit.path, origin])) addTo(this.#editsBetween, path, edit);
  }

  /** What someone else did to a listed file between the steps, in order. */
  editsBetween(path: string): Change[] {
    return this.#editsBetween.get(path) ?? [];
  }

  /** Replaces how each path ends up. */
  rewrite(newAfter: (change: Change) => Version | undefined): void {
    for (const change of this.#changes.values()) change.after = newAfter(change);
  }

  /** One for each path, folders and ignored files included. */
  get byPath(): Change[] {
    return [...this.#changes.values()].sort(alphabetically);
  }

  /** As people want to see them. A rename is one change, and a folder goes without saying if a file in it is listed. */
  list(which: 'shown' | 'ignored' = 'shown'): NetChange[] {
    const all = [...this.#changes.values()];
    const parents = new Set(all.map(({ path }) => dirname(path)));
    const isImplied = ({ path, before, after }: Change) => parents.has(path) && !(before && after);
    const listed = all.filter((change) => Boolean(change.ignored) === (which === 'ignored') && !isImplied(change));
    const withRenames = listed.map((change) => this.#asRename(change) ?? change);
    const vacated = new Set(withRenames.map(({ from }: NetChange) => from));
    return withRenames.filter(({ path }) => !vacated.has(path)).sort(alphabetically);
  }

  #asRename(change: Change): NetChange | undefined {
    const from = this.#origins.get(change.path);
    const source = from === undefined ? undefined : this.#changes.get(from);
    if (!source || source.after || change.before || isFolder(source.before) || isFolder(change.after)) return undefined;
    return { ...change, before: source.before, from };
  }
}

/** Its bytes as characters. Undefined if it has no lines to compare. */
export function textOf(store: Store, version: Version | undefined): string | undefined {
  if (!version || isFolder(version)) return '';
  if (version.type === 'link') return `-> ${version.target}\n`;
  if (version.type !== 'file' || lengthOf(version.ref) > LARGEST_DIFFED_BYTES) return undefined;
  const bytes = store.get(version.ref);
  return bytes?.subarray(0, BINARY_PROBE_BYTES).includes(0) ? undefined : bytes?.toString('latin1');
}

function statusOf({ from, before, after }: NetChange): FileChange['status'] {
  if (from) return 'renamed';
  if (!before) return 'added';
  return after ? 'modified' : 'deleted';
}

function modesOf({ before, after }: Change): FileChange['mode'] {
  if (!before || !after || !('mode' in before) || !('mode' in after) || before.type !== after.type) return undefined;
  return before.mode === after.mode ? undefined : { before: before.mode.toString(8), after: after.mode.toString(8) };
}

/** All but the lines, which cost a reading of both versions. */
export function outline(change: NetChange): FileChange {
  const { path, from, before, after, ignored, mixed } = change;
  const mode = modesOf(change);
  return {
    path: isFolder(after ?? before) ? `${path}/` : path,
    added: 0,
    removed: 0,
    diff: '',
    status: statusOf(change),
    ...(from && { from }),
    ...(mode && { mode }),
    ...(ignored && { ignored }),
    ...(mixed && { mixed }),
  };
}

export function describe(store: Store, change: NetChange, whole = false): FileChange {
  const summary = outline(change);
  const key = contentKey(change.before);
  if (key && key === contentKey(change.after) && change.before?.type === 'file') return summary;
  const before = change.beforeText ?? textOf(store, change.before);
  const after = textOf(store, change.after);
  if (before === undefined || after === undefined) return { ...summary, binary: true };
  return before === after ? summary : { ...summary, ...describeChange(summary.path, before, after, whole) };
}
