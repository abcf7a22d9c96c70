import type { ToolKind } from '../protocol/index.ts';

/** The tools of journal format 1, among which are Trae's. A tool of today declares its own kind. */
const KINDS: Record<string, ToolKind> = {
  read_file: 'read',
  list_files: 'search',
  ripgrep: 'search',
  mcp_find: 'search',
  edit_file: 'edit',
  write_file: 'edit',
  str_replace_based_edit_tool: 'edit',
  json_edit_tool: 'edit',
  bash: 'run',
  job: 'run',
  web_fetch: 'fetch',
  web_search: 'fetch',
  wikipedia: 'fetch',
  research: 'fetch',
  todo: 'think',
  sequential_thinking: 'think',
  sequentialthinking: 'think',
  agent: 'delegate',
  task_done: 'report',
};
const EDITORS_THAT_VIEW = ['str_replace_based_edit_tool', 'json_edit_tool'];

/** The kind of a call that was recorded without one: in a journal of format 1, or in a Trae trajectory. */
export function kindOfRecordedCall(name: string, subject: string): ToolKind {
  if (EDITORS_THAT_VIEW.includes(name) && subject.startsWith('view ')) return 'read';
  return Object.hasOwn(KINDS, name) ? (KINDS[name] as ToolKind) : 'other';
}

/** The files that a call names. The subjects of Trae's editors begin with an operation, such as "create". */
export function filesOfCall(name: string, subject: string): string {
  return EDITORS_THAT_VIEW.includes(name) ? subject.slice(subject.indexOf(' ') + 1) : subject;
}
