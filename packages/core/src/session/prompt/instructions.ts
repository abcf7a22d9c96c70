import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Env } from '../../base/env.ts';
import { findRepository } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { readText } from '../../base/read-text.ts';
import { clip } from '../../base/wording.ts';
import { userConfigFile } from '../../config/folders.ts';
import { messageOf } from '../../protocol/failure.ts';

const FILE_CHARS = 32_000;

/** The user's AGENTS.md, then those from the repository's top down to the workspace. CLAUDE.md stands in for a missing one. */
export function instructions(cwd: string, env: Env, warn: (text: string) => void): string[] {
  const top = findRepository(cwd)?.top ?? cwd;
  const names = relative(top, cwd).split('/').filter(Boolean);
  const own = dirname(userConfigFile(env));
  return [own, top, ...names.map((_, i) => join(top, ...names.slice(0, i + 1)))].flatMap((folder) => {
    const path = ['AGENTS.md', 'CLAUDE.md'].map((name) => join(folder, name)).find(existsSync);
    if (!path || !statSync(path).isFile()) return [];
    // A cloned project could otherwise have any file of the user's sent to the model.
    const real = realpathSync(path);
    if (folder !== own && !(isUnder(real, top) && /\.(md|mdc|txt)$|rules$/i.test(real))) return [];
    try {
      const text = readText(path).replaceAll('\r\n', '\n').trim();
      return text ? `Follow these instructions from ${path}:\n${clip(text, FILE_CHARS)}` : [];
    } catch (error) {
      warn(messageOf(error));
      return [];
    }
  });
}
