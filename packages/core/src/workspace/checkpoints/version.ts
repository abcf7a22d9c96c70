import { lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import type { FileChange } from '../../protocol/index.ts';
import { describeChange } from '../edit/diff.ts';
import { hashOf, type Store } from './store.ts';

/** What stands at a path. Where nothing does, there is no version. */
export type Version =
  | { type: 'file'; mode: number; ref: string }
  | { type: 'folder'; mode: number }
  | { type: 'link'; target: string }
  /** A file or folder whose content is not kept. `id` stays the same when it is moved. */
  | { type: 'large' | 'skipped'; id: string; stamp?: string; ignored: boolean };

/** `path` is from the workspace's root, or absolute. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
  /** The file was edited in place, for the sake of its other hard links. */
  shared?: boolean;
  /** A repository was destroyed, and this folder of the store has its copy. */
  rescued?: string;
  /** It only lost objects. */
  damaged?: boolean;
  /** It was moved here from where snapshots do not reach, so this may be the only copy. */
  foreign?: boolean;
  /** It is put in place by moving this path. */
  from?: string;
  /** What happened to git's refs, which undo leaves alone. */
  remark?: string;
}

const DIFF_BYTES = 2 ** 22;

export const isKept = (version?: Version): boolean => version?.type !== 'large' && version?.type !== 'skipped';
export const idOf = ({ ino, birthtimeMs }: Stats): string => `${ino} ${birthtimeMs}`;

function fingerprint(version: Version | undefined): string {
  if (!version) return '';
  if (version.type === 'file') return `file ${version.mode} ${hashOf(version.ref)}`;
  if (version.type === 'folder') return `folder ${version.mode}`;
  return version.type === 'link' ? `link ${version.target}` : `${version.type} ${version.id} ${version.stamp}`;
}

export const same = (a: Version | undefined, b: Version | undefined): boolean =>
  a === b || fingerprint(a) === fingerprint(b);

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Stores a file's content if it has at most `limit` bytes. Sockets and pipes have no version. */
export function versionOf(
  store: Store,
  path: string,
  stats: Stats | undefined,
  limit: number,
  ignored = false,
): Version | undefined {
  if (!stats) return undefined;
  const mode = stats.mode & 0o7777;
  if (stats.isDirectory()) return { type: 'folder', mode };
  let bytes: Buffer | undefined;
  try {
    if (stats.isSymbolicLink()) return { type: 'link', target: readlinkSync(path) };
    if (!stats.isFile()) return undefined;
    if (stats.size <= limit) bytes = readFileSync(path);
  } catch {
    // It cannot be read, or has just gone.
  }
  return bytes
    ? { type: 'file', mode, ref: store.put(bytes) }
    : { type: 'large', id: idOf(stats), stamp: `${stats.size} ${stats.mtimeMs}`, ignored };
}

/** For people. What is not text has no lines. */
export function describe(store: Store, { path, before, after }: Change): FileChange {
  const [old, next] = [before, after].map((version) => {
    if (version?.type !== 'file')
      return version?.type === 'link' ? `-> ${version.target}\n` : version && !isKept(version) ? undefined : '';
    const bytes = Number(version.ref.split(':')[3]) > DIFF_BYTES ? undefined : store.get(version.ref);
    return bytes?.subarray(0, 8192).includes(0) ? undefined : bytes?.toString('latin1');
  });
  const shown = /folder|skipped/.test((after ?? before)?.type ?? '') ? `${path}/` : path;
  return old === undefined || next === undefined || old === next
    ? { path: shown, added: 0, removed: 0, diff: '' }
    : describeChange(shown, old, next);
}

/** A new or deleted folder goes without saying if something in it is listed. */
export function withoutParents<T extends Change>(changes: T[]): T[] {
  const parents = new Set(changes.map(({ path }) => path.slice(0, Math.max(0, path.lastIndexOf('/')))));
  return changes.filter(({ path, before, after }) => !parents.has(path) || (before && after));
}
