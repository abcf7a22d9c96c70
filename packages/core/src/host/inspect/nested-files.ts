// The files for agents in a workspace's subfolders. Finding them takes a walk, so only `doctor` does it.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import type { Finding } from '../../protocol/index.ts';

const WALK_LIMIT_MS = 5000;
const NOT_FROM_HERE = 'all of it, unless Tarn starts in its folder';

const NESTED: (Omit<Finding, 'path'> & { glob: string })[] = [
  {
    glob: '{AGENTS.md,CLAUDE.md,GEMINI.md,.claude/rules/**,.cursor/rules/**}',
    state: 'loaded',
    kind: 'instructions',
    what: 'read on work in its folder',
  },
  { glob: '.{claude,agents}/skills/*/SKILL.md', state: 'unsupported', kind: 'skill', what: NOT_FROM_HERE },
  { glob: '.{claude,agents}/commands/**/*.md', state: 'unsupported', kind: 'command', what: NOT_FROM_HERE },
  { glob: '.{claude,agents}/agents/**/*.md', state: 'unsupported', kind: 'subagent', what: NOT_FROM_HERE },
  { glob: '.claude/settings*.json', state: 'unsupported', kind: 'settings', what: NOT_FROM_HERE },
];

/** `known` are the findings that a session has. What git ignores is passed over. */
export async function nestedFindings(cwd: string, known: Finding[]): Promise<Finding[]> {
  const { rgPath } = await import('@vscode/ripgrep');
  const knownPaths = new Set(known.map(({ path }) => path));
  return NESTED.flatMap(({ glob, ...finding }) => {
    const globs = [`*/**/${glob}`, '!.git', '!node_modules'].flatMap((each) => ['--iglob', each]);
    const args = ['--no-config', '--files', '--hidden', '--null', '--sort', 'path', ...globs];
    const { stdout } = spawnSync(rgPath, args, { cwd, encoding: 'utf8', timeout: WALK_LIMIT_MS });
    const paths = (stdout ?? '').split('\0').filter(Boolean);
    return paths.map((path) => ({ ...finding, path: join(cwd, path) })).filter(({ path }) => !knownPaths.has(path));
  });
}
