import { isAbsolute, relative } from 'node:path';
import fuzzysort from 'fuzzysort';
import { aheadOfPacedWork } from '../../base/pacer.ts';
import type { Workspace } from '../workspace.ts';
import { rg } from './rg.ts';

const FILE_LIMIT = 300_000;
const FRESH_MS = 10_000;
const RANKED = 2000;
const SHOWN = 20;
const listings = new WeakMap<Workspace, { time: number; files: Promise<string[]> }>();

async function list(workspace: Workspace): Promise<string[]> {
  const files = new Set<string>();
  const fromRoot = (file: string) => (isAbsolute(file) ? relative(workspace.root, file) : file);
  const listing = { targets: ['.', ...workspace.added], args: ['--files'], signal: AbortSignal.timeout(3000) };
  // In a vast folder, what was found in time is still of use.
  await rg(workspace, listing, (file) => files.add(fromRoot(file)).size < FILE_LIMIT).catch(() => {});
  return [...files].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
}

/** The files whose paths best match what has been typed. */
export async function completePath(workspace: Workspace, query: string): Promise<string[]> {
  let listing = listings.get(workspace);
  if (!listing || !query || Date.now() - listing.time > FRESH_MS) {
    listing = { time: Date.now(), files: aheadOfPacedWork(list(workspace)) };
    listings.set(workspace, listing);
  }
  const files = await listing.files;
  if (!query) return files.slice(0, SHOWN);
  // Ranking takes time and memory for each path, so a quick scan first picks those that can match.
  const codes = [...query].map((char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
  const candidates = new Set<string>();
  for (const pattern of [codes.join(''), `^${codes.map((code) => `[^${code}]*${code}`).join('')}`]) {
    const matcher = new RegExp(pattern, 'iu');
    for (const file of files) if (candidates.size < RANKED && matcher.test(file)) candidates.add(file);
  }
  return fuzzysort.go(query, [...candidates], { limit: SHOWN, threshold: 0 }).map(({ target }) => target);
}
