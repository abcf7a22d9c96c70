import type { Access } from '../protocol/index.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { judgeCall, type WholeCall } from './judge-call.ts';
import { parseCommand, valuesOf } from './parse-command.ts';
import { Rules } from './rules.ts';

function coversAccess(rules: Rules, access: Access, workspace: Workspace): boolean {
  switch (access.kind) {
    case 'read':
    case 'write':
      return rules.path('deny', access.kind, workspace.resolve(access.path)) !== undefined;
    case 'host':
      return rules.host('deny', access) !== undefined;
    case 'tool':
      return rules.tool('deny', access.name) !== undefined;
    case 'run':
      return parseCommand(access.command).parts.some((part) => rules.command('deny', valuesOf(part)));
  }
}

/** Whether a rule is about a call. It matches as widely as a deny rule does. */
export function ruleCovers(rule: string, call: WholeCall, workspace: Workspace): boolean {
  const rules = new Rules({ allow: [], ask: [], deny: [rule] }, workspace);
  return judgeCall(rules, call).length > 0 || call.accesses.some((access) => coversAccess(rules, access, workspace));
}
