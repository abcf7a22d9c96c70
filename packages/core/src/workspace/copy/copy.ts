// A working copy of a project, for an attempt, a check or a replay.
import { basename, join, relative } from 'node:path';
import { findRepository } from '../../base/git.ts';
import { movePaths, realPath } from '../../base/paths.ts';
import { Scratch } from '../../platform/scratch.ts';
import { copyTree } from './copy-tree.ts';

export interface Copy {
  /** What stands for the workspace. */
  root: string;
  /** The folder that was copied. */
  source: string;
  /** Its repository's folder, if it has one. */
  gitDir?: string;
  /** Turns the original's paths in a text into the copy's. */
  translate(text: string): string;
  /** And the copy's into the original's. */
  translateBack(text: string): string;
  remove(): Promise<void>;
}

/** Copies the whole repository that holds `workspace`, uncommitted work included. */
export async function createCopy(workspace: string, home: string, data: string, signal?: AbortSignal): Promise<Copy> {
  const repository = findRepository(workspace);
  const source = repository && repository.top !== home ? repository.top : workspace;
  if (source === home || source === '/') {
    throw new Error('A whole home folder is too much to copy. Start Tarn in a project.');
  }
  const scratch = new Scratch(join(data, 'copies'));
  const target = join(scratch.path, basename(source));
  try {
    await copyTree(source, target, realPath(data), signal);
  } catch (error) {
    await scratch.remove();
    throw error;
  }
  return {
    root: join(target, relative(source, workspace)),
    source,
    gitDir: source === repository?.top ? `${target}/.git` : undefined,
    translate: (text) => movePaths(text, source, target),
    translateBack: (text) => movePaths(text, target, source),
    remove: () => scratch.remove(),
  };
}
