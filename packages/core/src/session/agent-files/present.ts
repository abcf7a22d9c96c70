// The only part of this folder that every session loads. The rest loads if there is something to read.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { namesIn } from '../../base/any-case.ts';
import type { Env } from '../../base/env.ts';
import { foldersFromTop } from '../../base/git.ts';
import { realPath } from '../../base/paths.ts';
import { personalClaudeFolder } from '../../config/claude/locate.ts';
import { homeFolder, userConfigFile } from '../../config/folders.ts';
import type { AgentFiles, Places } from './types.ts';

const AGENTS_OWN = /^\.?(agents|claude|gemini|cursor|github|codex|windsurf|cline|opencode|aider|aiexclude)/i;

export function placesFor(cwd: string, env: Env): Places {
  const folders = foldersFromTop(cwd);
  return {
    home: realPath(homeFolder(env)),
    own: dirname(userConfigFile(env)),
    claude: personalClaudeFolder(env),
    top: folders[0] ?? cwd,
    folders,
  };
}

export const mayHaveAgentFiles = ({ home, own, claude, folders }: Places): boolean =>
  existsSync(claude) || [home, own, ...folders].some((folder) => namesIn(folder).some((name) => AGENTS_OWN.test(name)));

export async function findAgentFiles(cwd: string, env: Env): Promise<AgentFiles> {
  const places = placesFor(cwd, env);
  if (!mayHaveAgentFiles(places)) return { skills: [], subagents: [], findings: [], warnings: [] };
  const { survey } = await import('./survey.ts');
  return survey(places);
}
