import { clip, count } from '../../base/wording.ts';
import type { Workspace } from '../workspace.ts';
import type { Area } from './scope.ts';
import { concealedIn, linksThatHide, listingOf, probe } from './skipped.ts';
import { whereTheyAre } from './tally.ts';

export interface Search {
  workspace: Workspace;
  areas: Area[];
  /** Make ripgrep count the matching lines of each file. */
  countArgs: string[];
  concealedAmong(files: string[]): Set<string>;
  signal: AbortSignal;
}

export const inShort = (paths: string[]): string =>
  clip(paths.slice(0, 8).join(', '), 400) + (paths.length > 8 ? ` and ${paths.length - 8} more` : '');

export const onLinks = (links: string[]): string =>
  `Links were not followed: ${inShort(links)}. Give one as path to follow it.`;

async function remarksOn(area: Area, { workspace, countArgs, concealedAmong, signal }: Search): Promise<string[]> {
  const listing = await listingOf(workspace, area, signal);
  const { ignored } = listing;
  const { found, complete } = await probe(workspace, area, { targets: ignored, args: countArgs, signal });
  const remarks: string[] = [];

  const concealed = concealedAmong([...found.keys()]);
  const matching = new Map([...found].filter(([file]) => !concealed.has(file)));
  if (matching.size) {
    remarks.push(`There are matches in what git ignores: ${whereTheyAre(matching, 6)}. Give one as path to see them.`);
  } else if (!complete) {
    remarks.push(`What git ignores was not searched to its end: ${inShort(ignored)}. Give one as path to search it.`);
  }

  const links = linksThatHide(workspace, area, listing);
  if (links.length) remarks.push(onLinks(links));

  // They are named whether or not they match, since a match would tell of their content.
  const secrets = concealedIn(area, listing, concealedAmong);
  if (secrets.length) {
    const what = count(secrets.length, 'protected file');
    remarks.push(
      `Not searched: ${what}, ${inShort(secrets)}. Giving one as path asks the user, unless a rule forbids it.`,
    );
  }
  return remarks;
}

/** What a search that found nothing has skipped, and how to reach it. */
export async function whatWasSkipped(search: Search): Promise<string[]> {
  const remarks = await Promise.all(search.areas.map((area) => remarksOn(area, search)));
  return [...new Set(remarks.flat())].map((remark) => `[${remark}]`);
}
