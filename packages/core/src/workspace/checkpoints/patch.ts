// A session's changes, to be handed over: as a patch for git, and as an operation for another session to adopt.
import { createHash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { findRepository } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { saveFile } from '../../base/save-file.ts';
import { TEST_PATH } from '../../base/test-paths.ts';
import type { Patch } from '../../protocol/index.ts';
import { isSecretFile } from '../secrets/names.ts';
import { ignoreTest } from '../walk.ts';
import type { Workspace } from '../workspace.ts';
import { type Account, describe, type NetChange } from './account.ts';
import type { Operation } from './operation.ts';
import { differs, filePatch, isText, LINK_MODE, type Side } from './patch-format.ts';
import { absolutePath, ancestorsOf, isOutside, onDisk } from './paths.ts';
import type { Store } from './store/store.ts';
import { type Change, isFolder, isMadeByTools, isUnkept, type Version } from './version.ts';

/** The text is made a piece at a time, and only once, so that it can go to a file without ever being in memory whole. */
export interface PatchInPieces extends Omit<Patch, 'text'> {
  pieces: Iterable<Buffer>;
  /** What `ref` holds. */
  changes: Change[];
  /** What the text holds. */
  shown: NetChange[];
  /** Changed and left out, like the folders in `omitted`, since git ignores them. */
  ignoredFiles: string[];
}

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

/** Names what git ignores among the changes: the outermost ignored folders, and the files that lie in none. */
function ignoredAmong(root: string, changes: Change[]): { folders: string[]; files: string[] } {
  const isIgnored = ignoreTest(root);
  const folders = new Set<string>();
  const files: string[] = [];
  for (const { path, before, after, ignored } of changes) {
    const version = after ?? before;
    if (!ignored || isMadeByTools(version)) continue;
    const own = isFolder(version) ? path : dirname(path);
    const folder = [own, ...ancestorsOf(own)].findLast((each) => each !== '.' && isIgnored(`${each}/`));
    if (folder) folders.add(folder);
    else files.push(path);
  }
  return { folders: [...folders], files };
}

function changedAddedFolders(workspace: Workspace, account: Account): string[] {
  const changed = account.byPath.map(({ path }) => absolutePath(workspace.root, path));
  const folders = workspace.added.filter((folder) => changed.some((path) => isUnder(path, folder)));
  return folders.map((folder) => workspace.display(folder));
}

/** The text leaves out secrets, and what git would: ignored files, and those outside the workspace. */
export function makePatch(store: Store, workspace: Workspace, account: Account): PatchInPieces {
  const { root } = workspace;
  const isInside = ({ path, from = path }: NetChange) => !isOutside(path) && !isOutside(from);
  const inside = account.byPath.filter(isInside);
  const ignored = ignoredAmong(root, inside);
  const omitted: Patch['omitted'] = ignored.folders.map((path) => ({ path, reason: 'an ignored folder' }));
  for (const path of changedAddedFolders(workspace, account)) omitted.push({ path, reason: 'an added folder' });
  const prefix = relative(findRepository(root)?.top ?? root, root);
  const fromTop = (path: string) => (prefix ? `${prefix}/${path}` : path);
  const key = createHash('sha1');
  const shown: NetChange[] = [];
  const sidesOf = ({ path, from = path, before, after }: NetChange) =>
    [sideOf(store, fromTop(from), before), sideOf(store, fromTop(path), after)] as const;
  /** It reads each file again, so that only one is in memory at a time. */
  function* pieces(): Generator<Buffer> {
    for (const change of shown) yield* filePatch(...sidesOf(change));
  }

  for (const change of account.list().filter(isInside)) {
    const { path, from = path } = change;
    if (isUnkept(change.before) || isUnkept(change.after)) {
      omitted.push({ path, reason: 'too large' });
      continue;
    }
    const [before, after] = sidesOf(change);
    if (!differs(before, after)) continue;
    key.update(`${from} ${path} ${after?.mode} `).update(essenceOf(after)).update('\0');
    if (isSecretFile(`${root}/${path}`) || [before, after].some((side) => side && holdsKey(workspace, side))) {
      omitted.push({ path, reason: 'secret' });
      continue;
    }
    shown.push(change);
  }

  const isTest = (path: string) => TEST_PATH.test(path);
  const weakens = (change: NetChange) => {
    const { path, from = path } = change;
    return isTest(from) && (!isTest(path) || describe(store, change).removed > 0);
  };
  const changes = inside.filter(({ before, after, ignored }) => !ignored && !isUnkept(before) && !isUnkept(after));
  return {
    pieces: pieces(),
    ref: store.putJson({ changes, refs: [] } satisfies Operation),
    changes,
    shown,
    omitted,
    ignoredFiles: ignored.files,
    key: key.digest('hex'),
    changesSource: shown.some(({ path, from = path }) => !isTest(path) && !isTest(from)),
    weakensTests: shown.some(weakens),
  };
}

export function savePatch({ pieces }: PatchInPieces, path: string): void {
  saveFile(path, Buffer.alloc(0));
  for (const piece of pieces) appendFileSync(path, piece);
}
