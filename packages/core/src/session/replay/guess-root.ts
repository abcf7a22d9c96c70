import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { callsOf } from '../../protocol/blocks.ts';
import type { Entry } from '../../protocol/index.ts';

/** An absolute path in a call's JSON: the value of `path` or `file_path`, or the folder of a command's opening `cd`. */
const PATH_ARGUMENT = /(?:"(?:file_)?path": ?"(?=\/)|"command": ?"cd )(\/(?:[^" ]| (?![&;|]))+?)(?:"| ?[&;|])/;

const isScratchFile = (path: string) => path.startsWith('/tmp/') && path.split('/').length <= 3;

const withAncestors = (path: string): string[] => (path === '/' ? [] : [path, ...withAncestors(dirname(path))]);

/** How strongly one path speaks for `root`: most if it also exists in the folder `here`. */
function evidence(path: string, root: string, here: string): number {
  if (path === root) return 0.5;
  if (!path.startsWith(`${root}/`)) return 0;
  return existsSync(join(here, path.slice(root.length))) ? 2 : 1;
}

/** A foreign trajectory may not name its root. It is then the folder under which most of its paths are found here. */
export function guessRoot(entries: Entry[], here: string): string {
  const calls = entries.flatMap((entry) => (entry.type === 'reply' ? callsOf(entry.blocks) : []));
  const paths = calls
    .flatMap((call) => PATH_ARGUMENT.exec(call.arguments)?.[1] ?? [])
    .filter((path) => !isScratchFile(path));
  const candidates = [...new Set(paths.flatMap(withAncestors))].map((root) => ({
    root,
    score: paths.reduce((sum, path) => sum + evidence(path, root, here), 0),
  }));
  candidates.sort((a, b) => b.score - a.score || b.root.length - a.root.length);
  return candidates[0]?.root ?? '';
}
