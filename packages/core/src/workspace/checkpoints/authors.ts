// Whose work the changes that a walk has found are.
import { dirname } from 'node:path';
import { addTo } from '../../base/lists.ts';
import { isUnder } from '../../base/paths.ts';
import { type Claim, HEARTBEAT_MS } from './neighbours.ts';
import { absolutePath, ancestorsOf, outerFirst, statOf } from './paths.ts';
import { type Change, fingerprint } from './version.ts';
import { CLOCK_LAG_MS } from './walk-tree.ts';

export type Author = 'agent' | 'unsure' | 'user';

export type AuthorOf = (change: Change) => Author;

/** For each change, a moment by which it had happened. */
function timesOf(root: string, changes: Change[]): Map<string, number> {
  const times = new Map<string, number>();
  const cameOrWent = new Map<string, number>();
  const ctimeOf = (path: string) => statOf(absolutePath(root, path))?.ctimeMs;
  const nearestCtime = (path: string) => {
    for (const folder of ancestorsOf(path)) {
      const time = ctimeOf(folder);
      if (time) return time;
    }
    return Date.now();
  };
  for (const { path, before, after } of changes.toSorted((a, b) => outerFirst(a.path, b.path))) {
    // A file keeps its own time when its folder is moved, and one that is gone has left a time only on its folder.
    const withFolder = cameOrWent.get(dirname(path));
    const time = after ? Math.max(ctimeOf(path) ?? Date.now(), withFolder ?? 0) : (withFolder ?? nearestCtime(path));
    times.set(path, time);
    if (!before || !after) cameOrWent.set(path, time);
  }
  return times;
}

/**
 * Marks as contested what another session may have done. Gives the author of what it has certainly or likely done,
 * and undefined for the rest.
 */
export function weighNeighbours(
  root: string,
  changes: Change[],
  claims: Claim[],
  running: { root: string; since: number }[],
): (change: Change) => Author | undefined {
  const claimsByPath = new Map<string, Claim[]>();
  for (const claim of claims) addTo(claimsByPath, claim.path, claim);
  const times = running.length ? timesOf(root, changes) : undefined;
  const authors = new Map<Change, Author>();
  for (const change of claims.length || running.length ? changes : []) {
    const absolute = absolutePath(root, change.path);
    const theirs = claimsByPath.get(absolute) ?? [];
    const made = theirs.filter(({ kind }) => kind !== 'planned');
    const isAllTheirs =
      made[0]?.before === fingerprint(change.before) && made.at(-1)?.after === fingerprint(change.after);
    if (isAllTheirs) authors.set(change, made.every(({ kind }) => kind === 'exact') ? 'user' : 'unsure');
    const time = times?.get(change.path) ?? 0;
    const overlaps = running.some((other) => isUnder(absolute, other.root) && time >= other.since - CLOCK_LAG_MS);
    if (theirs.length || overlaps) change.contested = true;
  }
  return (change) => authors.get(change);
}

/** Whether a file's content was written after this moment. */
export function writtenSince(root: string, { path, after }: Change, moment: number): boolean {
  const looksLater = after?.type === 'file' && (after.mtime ?? 0) > moment + 1;
  // A command can give a file any date, but it cannot set the time of its inode's last change.
  return looksLater && (statOf(absolutePath(root, path))?.ctimeMs ?? 0) > moment + 1;
}

/** After a kill. What changed while the command was known to be running is its work, and the rest may be the user's. */
export function authorsAroundKill(root: string, changes: Change[], lastAlive: number | undefined): AuthorOf {
  if (lastAlive === undefined) return () => 'unsure';
  const times = timesOf(root, changes);
  const wasBy = (moment: number) => (change: Change) => (times.get(change.path) ?? moment) < moment;
  // A repository's files make sense only together. An editor can save at any instant, but nobody commits so soon.
  const gitIsAgents = changes.filter(({ gitDir }) => gitDir).every(wasBy(lastAlive + 2 * HEARTBEAT_MS));
  return (change) => ((change.gitDir ? gitIsAgents : wasBy(lastAlive - CLOCK_LAG_MS)(change)) ? 'agent' : 'unsure');
}
