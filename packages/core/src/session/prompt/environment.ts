// One snapshot of the surroundings, so that the model's first steps are not spent on finding them.
// It starts no program: that would delay the first request, and git runs hooks that a project can configure.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../base/env.ts';
import { gitBranch } from '../../base/git.ts';
import { clip } from '../../base/wording.ts';

const ENTRY_LIMIT = 50;
const PROGRAMS = 'git node npm pnpm yarn bun python3 python uv pytest cargo go java mvn ruby make gcc docker'.split(
  ' ',
);

/** Any part of the snapshot may be missing or unreadable. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const readFile = (path: string) => (statSync(path).isFile() ? new TextDecoder().decode(readFileSync(path)) : '');

function topLevel(cwd: string): string {
  const names = readdirSync(cwd, { withFileTypes: true })
    .filter(({ name }) => name !== '.git')
    .map(
      (entry) =>
        (/^[\w.@+-]+$/.test(entry.name) ? entry.name : JSON.stringify(entry.name)) + (entry.isDirectory() ? '/' : ''),
    )
    .sort((a, b) => Number(a.startsWith('.')) - Number(b.startsWith('.')));
  const more = names.length > ENTRY_LIMIT ? ` and ${names.length - ENTRY_LIMIT} more` : '';
  return names.slice(0, ENTRY_LIMIT).join(' ') + more || '(empty)';
}

export function describeEnvironment(cwd: string, addedFolders: readonly string[], env: Env): string {
  const path = [...new Set(env.PATH?.split(':'))];
  const scripts = attempt(() => JSON.parse(readFile(join(cwd, 'package.json'))).scripts);
  const facts = {
    'Workspace root': cwd,
    'Other folders that you may work in': addedFolders.join(', '),
    System: `${process.platform} ${process.arch}`,
    Date: new Date().toDateString(),
    'Git branch': gitBranch(cwd) ?? 'not a git repository',
    Files: attempt(() => topLevel(cwd)),
    'package.json scripts': scripts && clip(JSON.stringify(scripts), 500),
    Programs: PROGRAMS.filter((name) => path.some((folder) => existsSync(`${folder}/${name}`))).join(' '),
  };
  return Object.entries(facts)
    .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
    .join('\n');
}
