import { readdirSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { clip, count } from '../../base/wording.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import type { FileContext } from '../file-context.ts';
import { onLinks } from './no-matches.ts';
import { filesIn, isCapped } from './scan.ts';
import { type Area, areasOf, type Scope } from './scope.ts';
import { linksThatHide, listingOf } from './skipped.ts';
import { widen } from './widen.ts';

const ENTRY_LIMIT = 400;

/** The files as entries at most `depth` names long, each with the number of deeper files that it stands for. */
function collapse(files: string[], skip: number, depth: number): Map<string, number> {
  const entries = new Map<string, number>();
  for (const file of files) {
    let end = skip;
    for (let level = 0; level < depth && end >= skip; level++) end = file.indexOf('/', end) + 1 || -1;
    const entry = end < 0 ? file : file.slice(0, end);
    entries.set(entry, end < 0 ? 0 : (entries.get(entry) ?? 0) + 1);
  }
  return entries;
}

/** What stands directly in the folder and is missing from the listing, so that the model does not take it for absent. */
function leftOut(folder: string, listed: Set<string>): string[] {
  if (!statSync(folder).isDirectory()) return [];
  const names = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const name = entry.isDirectory() ? `${entry.name}/` : entry.name;
    if (name === '.git/' || listed.has(name)) return [];
    return entry.isSymbolicLink() ? `${name} -> ${readlinkSync(join(folder, name))}` : name;
  });
  return names.length ? [`[Also here, but ignored, empty or links: ${clip(names.join(', '), 500)}]`] : [];
}

/** The length of the folders' path that all of the files start with. */
function sharedFolderLength([first = '', ...others]: string[]): number {
  let shared = first.slice(0, first.lastIndexOf('/') + 1);
  for (const file of others) {
    while (!file.startsWith(shared)) shared = shared.replace(/[^/]*\/$/, '');
  }
  return shared.length;
}

function deepestThatFits(files: string[], skip: number, maxDepth: number): Map<string, number> {
  let entries = collapse(files, skip, 1);
  for (let depth = 2; depth <= maxDepth && [...entries.values()].some(Boolean); depth++) {
    const deeper = collapse(files, skip, depth);
    if (deeper.size > ENTRY_LIMIT) break;
    entries = deeper;
  }
  return entries;
}

/** Lists as many levels as fit, up to `maxDepth`, and gives deeper folders as counts. */
export async function listFiles(
  { workspace }: FileContext,
  scope: Scope,
  maxDepth = Number.POSITIVE_INFINITY,
): Promise<ToolOutput> {
  const areas = areasOf(workspace, scope);
  const remarks: string[] = [];
  let files = await filesIn(workspace, areas, scope.signal);
  const wider = files.length ? undefined : await widen(workspace, scope, areas);
  if (wider) {
    files = wider.files;
    remarks.push(wider.remark);
  } else if (!files.length && scope.glob) {
    const linksIn = async (area: Area) =>
      linksThatHide(workspace, area, await listingOf(workspace, area, scope.signal));
    const links = (await Promise.all(areas.map(linksIn))).flat();
    if (links.length) remarks.push(`[${onLinks(links)}]`);
  }

  const real = workspace.resolve(scope.path);
  const base = join(workspace.display(real), '/').replace(/^\.\/$/, '');
  const skip = files.every((file) => file.startsWith(base)) ? base.length : sharedFolderLength(files);
  if (!scope.glob) {
    const listed = [...collapse(files, skip, 1).keys()].map((entry) => entry.slice(skip));
    remarks.push(...leftOut(real, new Set(listed)));
  }
  if (!files.length) return { text: ['No files.', ...remarks].join('\n'), headline: 'no files' };

  const entries = deepestThatFits(files, skip, maxDepth);
  const shown = [...entries.keys()].sort().slice(0, ENTRY_LIMIT);
  const lines = shown.map((entry) =>
    entries.get(entry) ? `${entry} (${count(entries.get(entry) ?? 0, 'file')})` : entry,
  );
  const total = `${isCapped(files) ? 'over ' : ''}${count(files.length, 'file')}`;
  if (lines.length < files.length) lines.push(`[${total} in all. List a folder or use a glob to see the rest.]`);
  return { text: [...lines, ...remarks].join('\n'), headline: total };
}
