import { readdirSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { clip, count } from '../../base/wording.ts';
import type { FileContext } from '../file-context.ts';
import { rg, type Scope } from './rg.ts';

const ENTRY_LIMIT = 400;
const FILE_LIMIT = 1_000_000;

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

/** Lists as many levels as fit, up to `maxDepth`, and gives deeper folders as counts. */
export async function listFiles({ workspace }: FileContext, scope: Scope, maxDepth = Number.POSITIVE_INFINITY) {
  const files: string[] = [];
  await rg(workspace, scope, ['--files'], (file) => files.push(file) < FILE_LIMIT);
  const real = workspace.resolve(scope.path);
  const base = workspace.display(real);
  const skip = base === '.' ? 0 : base.length + 1;
  let entries = collapse(files, skip, 1);
  const others = scope.glob ? [] : leftOut(real, new Set([...entries.keys()].map((entry) => entry.slice(skip))));
  if (!files.length) return { text: ['No files.', ...others].join('\n'), headline: 'no files' };
  for (let depth = 2; depth <= maxDepth && [...entries.values()].some(Boolean); depth++) {
    const deeper = collapse(files, skip, depth);
    if (deeper.size > ENTRY_LIMIT) break;
    entries = deeper;
  }
  const lines = [...entries.keys()]
    .sort()
    .slice(0, ENTRY_LIMIT)
    .map((entry) => (entries.get(entry) ? `${entry} (${count(entries.get(entry) ?? 0, 'file')})` : entry));
  const total = `${files.length < FILE_LIMIT ? '' : 'over '}${count(files.length, 'file')}`;
  if (lines.length < files.length) lines.push(`[${total} in all. List a folder or use a glob to see the rest.]`);
  return { text: [...lines, ...others].join('\n'), headline: total };
}
