import { count } from '../../base/wording.ts';
import type { FileContext } from '../file-context.ts';
import { rg, type Scope } from './rg.ts';

const MATCH_LIMIT = 200;
const CHAR_LIMIT = 20_000;
const COLUMN_LIMIT = 300;

export async function searchFiles(
  { workspace, conceals }: FileContext,
  pattern: string,
  caseSensitive: boolean,
  scope: Scope,
) {
  const byFile = new Map<string, string[]>();
  let [matches, chars, cut] = [0, 0, false];
  const concealed = new Set<string>();
  // A file that is named outright has passed the policy.
  const named = workspace.resolve(scope.path);
  const isConcealed = (file: string) =>
    concealed.has(file) || (workspace.absolute(file) !== named && conceals?.(workspace.absolute(file)));
  const args = [
    '--line-number',
    '--with-filename',
    '--crlf',
    '--engine=auto',
    `--max-columns=${COLUMN_LIMIT}`,
    '--max-columns-preview',
    caseSensitive ? '--case-sensitive' : '--ignore-case',
    ...(/\n|(?<!\\)\\n(?![^[]*\])/.test(pattern) ? ['--multiline'] : []),
    `--regexp=${pattern}`,
  ];
  await rg(workspace, scope, args, (file, line) => {
    if (!byFile.has(file) && isConcealed(file)) return Boolean(concealed.add(file));
    cut = matches >= MATCH_LIMIT || chars >= CHAR_LIMIT;
    if (cut) return false;
    byFile.set(file, [...(byFile.get(file) ?? []), line.trimEnd()]);
    matches++;
    chars += line.length;
    return true;
  });
  if (!matches) return { text: 'No matches.', headline: 'no matches' };
  const files = [...byFile.keys()].sort().map((file) => [file, ...(byFile.get(file) ?? [])].join('\n'));
  const note = cut ? [`[Stopped after ${matches} matches; there are more. Narrow the pattern, path or glob.]`] : [];
  return {
    text: [...files, ...note].join('\n\n'),
    headline: cut ? `${matches}+ matches` : count(matches, 'match', 'matches'),
  };
}
