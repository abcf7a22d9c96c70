import { statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { findInAnyCase } from '../../base/any-case.ts';
import type { Env } from '../../base/env.ts';
import { foldersFromTop } from '../../base/git.ts';
import { realPath } from '../../base/paths.ts';
import { homeFolder } from '../folders.ts';
import type { Anchors } from './rules.ts';

export interface FoundSettings {
  path: string;
  anchors: Anchors;
  /** It is the user's own, and no part of the project. */
  isPersonal: boolean;
}

/** Where Claude Code keeps the user's own files. It need not exist. */
export function personalClaudeFolder(env: Env): string {
  if (env.CLAUDE_CONFIG_DIR) return realPath(resolve(env.CLAUDE_CONFIG_DIR));
  const home = realPath(homeFolder(env));
  return findInAnyCase(home, '.claude') ?? join(home, '.claude');
}

function settingsIn(claudeFolder: string): string[] {
  const paths = ['settings.local.json', 'settings.json'].flatMap((name) => findInAnyCase(claudeFolder, name) ?? []);
  return paths.filter((path) => statSync(path).isFile());
}

/** Claude Code's settings files for work in `root`: the nearest first, and the user's own last. */
export function findClaudeSettings(root: string, env: Env): FoundSettings[] {
  const personal = personalClaudeFolder(env);
  const ofProject = foldersFromTop(root)
    .toReversed()
    .flatMap((folder) => {
      const claudeFolder = findInAnyCase(folder, '.claude');
      if (!claudeFolder || claudeFolder === personal) return [];
      const fromRoot = relative(root, folder) || '.';
      const anchors = { slash: fromRoot, dot: fromRoot };
      return settingsIn(claudeFolder).map((path) => ({ path, anchors, isPersonal: false }));
    });
  const anchors = { slash: env.CLAUDE_CONFIG_DIR ? personal : '~/.claude', dot: '.' };
  return [...ofProject, ...settingsIn(personal).map((path) => ({ path, anchors, isPersonal: true }))];
}
