import { existsSync } from 'node:fs';
import { findProgram } from '../../base/find-program.ts';
import { findRepository, hooksFolder } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { firstDifference } from './git-guards.ts';
import type { Ground } from './ground.ts';
import type { Inside } from './inside.ts';

/** What the policy needs to know of the sandbox that a command would get. */
export interface SandboxFacts {
  /** Whether the workspace is only a part of its repository, whose other files are read-only. */
  inSubfolder: boolean;
  /** Whether a rule hides something that git tracks. */
  hidesTracked(): boolean;
  /** Whether the command would see a stand-in for this file. */
  hides(path: string): boolean;
  /** Whether this is a submodule or another repository whose config is read-only, or a folder with one in it. */
  holdsRepository(path: string): boolean;
  /** A read-only file of the workspace that switching to one of these revisions, or merging it, would change. */
  protectedChange(revisions: string[], merging: boolean): string | undefined;
}

export function factsOf(
  { workspace, settings, secretFiles }: Ground,
  inside: Inside,
  seesSecrets: boolean,
): SandboxFacts {
  const { root } = workspace;
  return {
    inSubfolder: (findRepository(root)?.top ?? root) !== root,
    hidesTracked() {
      const { unreadable } = inside.survey();
      return secretFiles.privateAmong(unreadable).length < unreadable.length;
    },
    hides: (path) => !seesSecrets && inside.secretsAmong(inside.survey()).includes(path),
    holdsRepository: (path) =>
      inside.guardedRepositories(inside.survey()).some(({ top }) => isUnder(top, path) && !isUnder(root, top)),
    protectedChange(revisions, fromMergeBase) {
      const candidates = [...settings.ownFiles, hooksFolder(root) ?? '', ...inside.survey().unwritable];
      const paths = candidates.filter((path) => isUnder(path, root) && existsSync(path));
      return firstDifference(findProgram('git', settings.env, root), root, { revisions, paths, fromMergeBase });
    },
  };
}
