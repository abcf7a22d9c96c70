// What a search has passed over, so that an empty result is never taken for proof of absence.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isUnder, realPath } from '../../base/paths.ts';
import { entriesIn, statOf } from '../checkpoints/paths.ts';
import { wasSettledAt } from '../checkpoints/tree.ts';
import { mayHoldSecrets } from '../secrets/files.ts';
import type { Workspace } from '../workspace.ts';
import { rg } from './rg.ts';
import type { Area } from './scope.ts';

/** Ignored folders can be vast, and this is only for a remark. */
const PROBE_MS = 1000;

/** The ignore files outside an area are not followed, so a listing is not used for longer than this. */
const LISTING_LASTS_MS = 60_000;

/** What a walk of an area passes over, whatever the glob. */
interface Listing {
  /** At first all that is there. It shrinks as paths turn out not to be. */
  mayBeConcealed: string[];
  /** Files and folders. */
  ignored: string[];
  links: string[];
}

interface KeptListing extends Listing {
  key: string;
  takenAt: number;
  /** The folders and ignore files whose change would make it wrong. */
  restsOn: string[];
}

/** A search that finds nothing is often followed by another, and the listing costs as much as the search. */
const lastListings = new WeakMap<Workspace, KeptListing>();

/** For each folder on the way from `root` to these files, the names in it that are on such a way. */
function namesByFolder(root: string, files: string[]): Map<string, Set<string>> {
  const folders = new Map([[root, new Set<string>()]]);
  const add = (path: string) => {
    const folder = dirname(path);
    if (!folders.has(folder)) {
      folders.set(folder, new Set());
      add(folder);
    }
    folders.get(folder)?.add(basename(path));
  };
  for (const file of files) if (file !== root) add(file);
  return folders;
}

async function takeListing(workspace: Workspace, area: Area, signal: AbortSignal): Promise<Omit<KeptListing, 'key'>> {
  const takenAt = Date.now();
  const visible: string[] = [];
  const args = area.withIgnored ? ['--files', '--no-ignore'] : ['--files'];
  await rg(workspace, { targets: [area.root], args, signal }, (file) => {
    visible.push(file);
    return true;
  });
  const ignored: string[] = [];
  const links: string[] = [];
  const restsOn: string[] = [];
  for (const [folder, visibleNames] of namesByFolder(area.root, visible)) {
    const absolute = resolve(workspace.root, folder);
    restsOn.push(absolute);
    for (const entry of entriesIn(absolute)) {
      const { name } = entry;
      if (name === '.gitignore') restsOn.push(join(absolute, name));
      if (name === '.git' || visibleNames.has(name)) continue;
      if (entry.isSymbolicLink()) links.push(join(folder, name));
      else if (entry.isFile() || entry.isDirectory()) ignored.push(join(folder, name));
      // It may merely have been empty.
      if (entry.isDirectory()) restsOn.push(join(absolute, name));
    }
  }
  return { mayBeConcealed: [...visible, ...ignored], ignored, links, takenAt, restsOn };
}

function stillHolds({ takenAt, restsOn }: KeptListing): boolean {
  const isUnchanged = (path: string) => {
    const stats = statOf(path);
    return stats !== undefined && wasSettledAt(takenAt, stats);
  };
  return Date.now() - takenAt < LISTING_LASTS_MS && restsOn.every(isUnchanged);
}

/** Whether a link can lead to something wanted that the search has not met under its own name. */
function hidesSomething(workspace: Workspace, area: Area, link: string): boolean {
  const path = resolve(workspace.root, link);
  if (!existsSync(path)) return false;
  const target = realPath(path);
  const wasMet = isUnder(target, resolve(workspace.root, area.root)) && area.wants(workspace.display(target));
  return !wasMet && (statSync(target).isDirectory() || area.wants(link));
}

export async function listingOf(workspace: Workspace, area: Area, signal: AbortSignal): Promise<Listing> {
  const key = JSON.stringify([area.root, area.withIgnored]);
  const last = lastListings.get(workspace);
  const listing =
    last?.key === key && stillHolds(last) ? last : { key, ...(await takeListing(workspace, area, signal)) };
  lastListings.set(workspace, listing);
  return listing;
}

export function linksThatHide(workspace: Workspace, area: Area, { links }: Listing): string[] {
  return links.filter((link) => hidesSomething(workspace, area, link));
}

export function concealedIn(area: Area, listing: Listing, concealedAmong: (files: string[]) => Set<string>): string[] {
  const concealed = concealedAmong(listing.mayBeConcealed.filter(area.wants));
  // What is in sight for its name and place stays so, unless its content can make it a secret.
  listing.mayBeConcealed = listing.mayBeConcealed.filter(
    (file) => !area.wants(file) || concealed.has(file) || mayHoldSecrets(basename(file)),
  );
  return [...concealed];
}

/** Runs ripgrep briefly over ignored places, with `args` that make it count. Gives the counts by file. */
export async function probe(
  workspace: Workspace,
  area: Area,
  { targets, args, signal }: { targets: string[]; args: string[]; signal: AbortSignal },
): Promise<{ found: Map<string, number>; complete: boolean }> {
  const found = new Map<string, number>();
  const timeout = AbortSignal.timeout(PROBE_MS);
  const brief = AbortSignal.any([signal, timeout]);
  try {
    await rg(workspace, { targets, args: [...area.flags, '--no-ignore', ...args], signal: brief }, (file, rest) => {
      if (area.wants(file)) found.set(file, Number(rest.toString()));
      return true;
    });
  } catch (error) {
    if (signal.aborted || !timeout.aborted) throw error;
  }
  return { found, complete: !timeout.aborted };
}
