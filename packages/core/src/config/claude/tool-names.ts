import { wildcard } from '../../base/wildcard.ts';

/** Claude Code's tools, each with the tool of Tarn's that does its job. */
const TARN_TOOLS = {
  Bash: 'bash',
  Read: 'read_file',
  Edit: 'edit_file',
  MultiEdit: 'edit_file',
  Write: 'write_file',
  Grep: 'ripgrep',
  Glob: 'list_files',
  LS: 'list_files',
  WebFetch: 'web_fetch',
  WebSearch: 'web_search',
  Agent: 'agent',
  Task: 'agent',
  TodoWrite: 'todo',
  BashOutput: 'job',
  KillShell: 'job',
};

export const tarnToolFor = (claudeName: string): string | undefined =>
  Object.entries(TARN_TOOLS).find(([name]) => name.toLowerCase() === claudeName.toLowerCase())?.[1];

/** In Claude Code, a rule for one of these holds for the other tools that read or change files as well. */
const ALSO_RESTRICTED: Record<string, string[]> = { read_file: ['ripgrep', 'list_files'], edit_file: ['write_file'] };

/** The tools that a restriction stops. Its name can have a star, as in `Web*`. */
export function toolsRestrictedBy(claudePattern: string): string[] {
  const pattern = wildcard(claudePattern.toLowerCase());
  const named = Object.entries(TARN_TOOLS).filter(([name]) => pattern.test(name.toLowerCase()));
  return named.flatMap(([, tool]) => [tool, ...(ALSO_RESTRICTED[tool] ?? [])]);
}

/** The usual name comes first. */
export const claudeNamesFor = (tarnName: string): string[] =>
  Object.entries(TARN_TOOLS).flatMap(([name, tool]) => (tool === tarnName ? name : []));

/** `mcp__SERVER` stands for all of a server's tools. Undefined for a name that is not of an MCP tool. */
export function mcpToolPattern(claudeName: string): string | undefined {
  if (!/^mcp__/i.test(claudeName)) return undefined;
  const namesOnlyServer = claudeName.split('__').length === 2 && !claudeName.endsWith('*');
  return namesOnlyServer ? `${claudeName}__*` : claudeName;
}
