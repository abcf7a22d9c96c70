// A search counts first and then fetches the lines that it will show, so its total is true and its order is fixed.
import { resolve } from 'node:path';
import { count } from '../../base/wording.ts';
import type { ToolOutput } from '../../protocol/index.ts';
import type { FileContext } from '../file-context.ts';
import { isBinaryFile } from '../read/encoding.ts';
import { type Line, matchingLines } from './matching-lines.ts';
import { inShort, type Search, whatWasSkipped } from './no-matches.ts';
import { otherReading } from './other-reading.ts';
import { filesIn, scan } from './scan.ts';
import { areasOf, type Scope } from './scope.ts';
import { sumOf, whereTheyAre } from './tally.ts';
import { widen } from './widen.ts';

const MATCH_LIMIT = 200;
const CHAR_LIMIT = 20_000;
/** What a line's number and ending add. */
const ROW_OVERHEAD = 5;
/** More lines than would fit in a result. */
const CONTEXT_LIMIT = 2000;
/** Past this many matching files, the rest are not opened to see whether they are binary. */
const INSPECTED_FILES = 2000;

export interface Query extends Scope {
  pattern: string;
  caseSensitive?: boolean;
  /** The pattern is plain text. */
  literal?: boolean;
  multiline?: boolean;
  /** How many lines to show on each side of a match. */
  context?: number;
  /** The same for one side. */
  before?: number;
  after?: number;
  output?: 'lines' | 'files' | 'count';
  limit?: number;
}

/** The number of matching lines in each file, in the order of their paths. */
type Counts = Map<string, number>;

interface Found {
  search: Search;
  counts: Counts;
  binaries: string[];
  /** Says so if the scope held no file. */
  remark?: string;
}

function patternArgs({ pattern, caseSensitive, literal, multiline }: Query): string[] {
  const spansLines = multiline || /\n|(?<!\\)\\n(?![^[]*\])/.test(pattern);
  return [
    '--crlf',
    literal ? '--fixed-strings' : '--engine=auto',
    caseSensitive ? '--case-sensitive' : '--ignore-case',
    ...(spansLines ? ['--multiline'] : []),
    ...(multiline ? ['--multiline-dotall'] : []),
    `--regexp=${pattern}`,
  ];
}

async function countMatches(search: Search): Promise<Found> {
  const { workspace, areas, countArgs, concealedAmong, signal } = search;
  const records = await scan(workspace, areas, countArgs, signal);
  const counts: Counts = new Map();
  const binaries: string[] = [];
  const concealed = concealedAmong([...records.keys()]);
  for (const file of [...records.keys()].sort().filter((each) => !concealed.has(each))) {
    if (counts.size < INSPECTED_FILES && isBinaryFile(resolve(workspace.root, file))) binaries.push(file);
    else counts.set(file, Number(records.get(file)));
  }
  return { search, counts, binaries };
}

function cutRemark(counts: Counts, shown: string, rest: Counts): string {
  const total = `${count(sumOf(counts), 'match', 'matches')} in ${count(counts.size, 'file')}`;
  return `[${total}; ${shown} are shown. The others: ${whereTheyAre(rest)}. Narrow the pattern, path or glob.]`;
}

function showFiles(counts: Counts, { output, limit = MATCH_LIMIT }: Query): string {
  const entries = [...counts];
  const shown = entries.slice(0, Math.min(limit, MATCH_LIMIT));
  const lines = shown.map(([file, n]) => (output === 'count' ? `${file}: ${n}` : file));
  const rest = new Map(entries.slice(shown.length));
  if (rest.size) lines.push(cutRemark(counts, `${shown.length} files`, rest));
  else if (output === 'count' && counts.size > 1) lines.push(`[${sumOf(counts)} in all.]`);
  return lines.join('\n');
}

function firstFiles(counts: Counts, matches: number): string[] {
  const files: string[] = [];
  let sum = 0;
  for (const [file, n] of counts) {
    if (sum >= matches) break;
    files.push(file);
    sum += n;
  }
  return files;
}

function rowOf({ number, matches, text }: Line, previous: Line | undefined, hasContext: boolean): string {
  const followsGap = hasContext && previous && number > previous.number + 1;
  return `${followsGap ? '--\n' : ''}${number}${matches ? ':' : '-'}${text}`;
}

async function showLines({ workspace, signal }: Search, counts: Counts, query: Query): Promise<string> {
  const { context = 0, before = context, after = context } = query;
  const limit = Math.min(query.limit ?? MATCH_LIMIT, MATCH_LIMIT);
  const args = [
    `--max-count=${limit}`,
    `--before-context=${Math.min(before, CONTEXT_LIMIT)}`,
    `--after-context=${Math.min(after, CONTEXT_LIMIT)}`,
    ...patternArgs(query),
  ];
  const byFile = await matchingLines(workspace, { files: firstFiles(counts, limit), args, signal });

  const blocks: string[] = [];
  const rest = new Map(counts);
  let shown = 0;
  let chars = 0;
  for (const [file, lines] of byFile) {
    const rows = [file];
    let shownHere = 0;
    for (const [index, line] of lines.entries()) {
      if (chars >= CHAR_LIMIT || (shown + shownHere >= limit && line.matches)) break;
      rows.push(rowOf(line, lines[index - 1], before + after > 0));
      chars += line.text.length + ROW_OVERHEAD;
      if (line.matches) shownHere++;
    }
    shown += shownHere;
    blocks.push(rows.join('\n'));
    const left = (counts.get(file) ?? 0) - shownHere;
    if (left > 0) rest.set(file, left);
    else rest.delete(file);
    chars += file.length;
    if (chars >= CHAR_LIMIT || shown >= limit) break;
  }
  if (rest.size) blocks.push(cutRemark(counts, String(shown), rest));
  else if (chars >= CHAR_LIMIT && before + after > 0) blocks.push('[The last context may be cut short.]');
  return blocks.join('\n\n');
}

function prepare(context: FileContext, query: Query): Search {
  const { workspace } = context;
  // A file that is given as the path has passed the policy.
  const named = workspace.resolve(query.path);
  const concealedAmong = (files: string[]) => {
    const paths = files.map((file) => resolve(workspace.root, file));
    const concealed = new Set(context.concealedAmong?.(paths));
    concealed.delete(named);
    return new Set(files.filter((_, index) => concealed.has(paths[index] ?? '')));
  };
  const countArgs = ['--count', '--with-filename', '--binary', ...patternArgs(query)];
  return { workspace, areas: areasOf(workspace, query), countArgs, concealedAmong, signal: query.signal };
}

async function findMatches(context: FileContext, query: Query): Promise<Found> {
  const search = prepare(context, query);
  const { workspace, areas, signal } = search;
  const found = await countMatches(search);
  const isNarrowed = Boolean(query.glob || query.type) || query.path !== '.';
  if (found.counts.size || !isNarrowed || (await filesIn(workspace, areas, signal)).length) return found;
  const wider = await widen(workspace, query, areas);
  if (!wider) return { ...found, remark: '[No file fits the path and glob.]' };
  return { ...(await countMatches({ ...search, areas: wider.areas })), remark: wider.remark };
}

function remarksOn({ binaries, remark }: Found): string[] {
  const remarks = remark ? [remark] : [];
  if (binaries.length) remarks.push(`[Binary files that match, not shown: ${inShort(binaries)}]`);
  return remarks;
}

async function showMatches(found: Found, query: Query): Promise<ToolOutput> {
  const { search, counts } = found;
  const listsFiles = query.output === 'files' || query.output === 'count';
  const text = listsFiles ? showFiles(counts, query) : await showLines(search, counts, query);
  return { text: [text, ...remarksOn(found)].join('\n'), headline: count(sumOf(counts), 'match', 'matches') };
}

/** Undefined if the pattern has no other reading, or that finds nothing either. */
async function searchOtherReading(context: FileContext, query: Query): Promise<ToolOutput | undefined> {
  const reading = query.literal ? undefined : otherReading(query.pattern);
  if (!reading) return undefined;
  const reread = { ...query, pattern: reading.pattern, literal: reading.literal };
  const found = await findMatches(context, reread).catch(() => undefined);
  if (!found?.counts.size) return undefined;
  const { text, headline } = await showMatches(found, reread);
  return { text: `[No matches as a regular expression, but ${reading.how}:]\n${text}`, headline };
}

export async function searchFiles(context: FileContext, query: Query): Promise<ToolOutput> {
  let found: Found;
  try {
    found = await findMatches(context, query);
  } catch (error) {
    const output = await searchOtherReading(context, query);
    if (output) return output;
    throw error;
  }
  if (found.counts.size) return showMatches(found, query);
  const output = await searchOtherReading(context, query);
  if (output) return output;
  const remarks = [...remarksOn(found), ...(await whatWasSkipped(found.search))];
  return { text: ['No matches.', ...remarks].join('\n'), headline: 'no matches' };
}
