import { statSync } from 'node:fs';
import { relative } from 'node:path';
import { findInAnyCase } from '../../base/any-case.ts';
import { foldersFromTop } from '../../base/git.ts';
import { realPath } from '../../base/paths.ts';
import type { Anchors } from './rules.ts';

/** Claude Code's settings files for work in `root`: the nearest first, and the user's own last. */
export function findClaudeSettings(root: string, home: string): { path: string; anchors: Anchors }[] {
  const realHome = realPath(home);
  const projectFolders = foldersFromTop(root).filter((folder) => folder !== realHome);
  return [...projectFolders.toReversed(), realHome].flatMap((folder) => {
    const claudeFolder = findInAnyCase(folder, '.claude');
    if (!claudeFolder) return [];
    const fromRoot = relative(root, folder) || '.';
    const anchors = folder === realHome ? { slash: '~/.claude', dot: '.' } : { slash: fromRoot, dot: fromRoot };
    const paths = ['settings.local.json', 'settings.json'].flatMap((name) => findInAnyCase(claudeFolder, name) ?? []);
    return paths.filter((path) => statSync(path).isFile()).map((path) => ({ path, anchors }));
  });
}
