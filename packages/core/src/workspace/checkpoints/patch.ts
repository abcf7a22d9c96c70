// A session's changes, to be handed over: as a patch for git, and as an operation for another session to adopt.
import { createHash } from 'node:crypto';
import { dirname, relative } from 'node:path';
import { findRepository } from '../../base/git.ts';
import { TEST_PATH } from '../../base/test-paths.ts';
import type { Patch } from '../../protocol/index.ts';
import { isSecretFile } from '../secrets/names.ts';
import { ignoreTest } from '../walk.ts';
import type { Workspace } from '../workspace.ts';
import { type Account, describe, type NetChange } from './account.ts';
import type { Operation } from './operation.ts';
import { differs, filePatch, isText, LINK_MODE, type Side } from './patch-format.ts';
import { ancestorsOf, isOutside, onDisk } from './paths.ts';
import type { Store } from './store/store.ts';
import { type Change, isFolder, isMadeByTools, isUnkept, type Version } from './version.ts';

/** The text is made a piece at a time, and only once, so that it can go to a file without ever being in memory whole. */
export type PatchInPieces = Omit<Patch, 'text'> & { pieces: Iterable<Buffer> };

const SEARCHED_BYTES = 2 ** 16;
/** Longer than any key, so that none is cut in two in both of the stretches that hold it. */
const OVERLAP_BYTES = 2 ** 12;

function sideOf(store: Store, path: string, version: Version | undefined): Side | undefined {
  if (version?.type === 'link') return { path, mode: LINK_MODE, bytes: Buffer.from(onDisk(version.target)) };
  if (version?.type !== 'file') return undefined;
  const bytes = store.get(version.ref);
  if (!bytes) throw new Error('A changed file has been pruned from the store, so there can be no patch.');
  return { path, mode: version.mode & 0o100 ? '100755' : '100644', bytes };
}

/** Blank lines and trailing blanks make no difference to a text. */
function essenceOf(side: Side | undefined): string | Buffer {
  if (!side || !isText(side.bytes)) return side?.bytes ?? '';
  const lines = side.bytes.toString().split('\n');
  return lines
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join('\n');
}

function holdsKey({ redact }: Workspace, { bytes }: Side): boolean {
  for (let start = 0; start < bytes.length; start += SEARCHED_BYTES) {
    const text = bytes.toString('latin1', start, start + SEARCHED_BYTES + OVERLAP_BYTES);
    if (redact(text) !== text) return true;
  }
  return false;
}

/** Splits off what lies in ignored folders, and names the outermost of those. */
function apartFromIgnoredFolders(root: string, all: Change[]): { changes: Change[]; folders: string[] } {
  const isIgnored = ignoreTest(root);
  const folders = new Set<string>();
  const changes = all.filter(({ path, before, after, ignored }) => {
    const own = isFolder(after ?? before) ? path : dirname(path);
    const candidates = ignored ? [own, ...ancestorsOf(own)] : [];
    const folder = candidates.findLast((each) => each !== '.' && isIgnored(`${each}/`));
    if (folder && !isMadeByTools(after ?? before)) folders.add(folder);
    return !folder;
  });
  return { changes, folders: [...folders] };
}

function* joined(parts: Iterable<Buffer>[]): Generator<Buffer> {
  for (const part of parts) yield* part;
}

/** The text leaves out secrets, and what git would: ignored files, and those outside the workspace. */
export function makePatch(store: Store, workspace: Workspace, account: Account): PatchInPieces {
  const { root } = workspace;
  const isInside = ({ path, from = path }: NetChange) => !isOutside(path) && !isOutside(from);
  const { changes, folders } = apartFromIgnoredFolders(root, account.byPath.filter(isInside));
  const omitted: Patch['omitted'] = folders.map((path) => ({ path, reason: 'an ignored folder' }));
  const prefix = relative(findRepository(root)?.top ?? root, root);
  const fromTop = (path: string) => (prefix ? `${prefix}/${path}` : path);
  const key = createHash('sha1');
  const parts: Iterable<Buffer>[] = [];
  const included: NetChange[] = [];

  for (const change of account.list().filter(isInside)) {
    const { path, from = path } = change;
    if (isUnkept(change.before) || isUnkept(change.after)) {
      omitted.push({ path, reason: 'too large' });
      continue;
    }
    const before = sideOf(store, fromTop(from), change.before);
    const after = sideOf(store, fromTop(path), change.after);
    if (!differs(before, after)) continue;
    key.update(`${from} ${path} ${after?.mode} `).update(essenceOf(after)).update('\0');
    if (isSecretFile(`${root}/${path}`) || [before, after].some((side) => side && holdsKey(workspace, side))) {
      omitted.push({ path, reason: 'secret' });
      continue;
    }
    parts.push(filePatch(before, after));
    included.push(change);
  }

  const isTest = (path: string) => TEST_PATH.test(path);
  const weakens = (change: NetChange) => {
    const { path, from = path } = change;
    return isTest(from) && (!isTest(path) || describe(store, change).removed > 0);
  };
  const operation: Operation = {
    changes: changes.filter(({ before, after }) => !isUnkept(before) && !isUnkept(after)),
    refs: [],
  };
  return {
    pieces: joined(parts),
    ref: store.putJson(operation),
    omitted,
    key: key.digest('hex'),
    changesSource: included.some(({ path, from = path }) => !isTest(path) && !isTest(from)),
    weakensTests: included.some(weakens),
  };
}
