import { spawnGit } from '../../base/ask-git.ts';
import type { Env } from '../../base/env.ts';
import { findRepository } from '../../base/git.ts';
import type { Checkpoints } from '../../workspace/checkpoints/checkpoints.ts';
import { ancestorsOf } from '../../workspace/checkpoints/paths.ts';
import type { Change } from '../../workspace/checkpoints/version.ts';

const LIST_IGNORED = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];

/** Asks git itself, which also knows the user's own list of what to ignore everywhere. It sees only what exists. */
function gitIgnores(git: string | undefined, folder: string, env: Env): (change: Change) => boolean {
  if (!git || !findRepository(folder)) return () => false;
  const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = env;
  const listed = spawnGit(git, folder, LIST_IGNORED, { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL }).stdout ?? '';
  const names = new Set(String(listed).split('\0'));
  // Git lists the folder itself if a repository further up ignores all of it, and it then belongs to none.
  if (names.has('./')) return () => false;
  return ({ path }) => names.has(path) || [path, ...ancestorsOf(path)].some((each) => names.has(`${each}/`));
}

/**
 * The paths that must stay behind, besides those that the copy's own rules name. A file that was there before is judged
 * by the project's rules, so that an attempt cannot reach it by editing its own.
 */
export function ignoredPaths(changes: Change[], project: Checkpoints, copyRoot: string, env: Env): string[] {
  const old = project.tracker.label(changes.filter(({ before }) => before));
  const added = changes.filter(({ before }) => !before);
  const isIgnoredInProject = old.length ? gitIgnores(project.git, project.workspace.root, env) : () => false;
  const isIgnoredInCopy = added.length ? gitIgnores(project.git, copyRoot, env) : () => false;
  const ignored = [
    ...old.filter((change) => change.ignored || isIgnoredInProject(change)),
    ...added.filter(isIgnoredInCopy),
  ];
  return ignored.map(({ path }) => path);
}
