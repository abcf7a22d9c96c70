import type { Settings } from '../config/settings.ts';
import { UsageError } from '../protocol/failure.ts';
import { NEEDS, RULE } from '../protocol/names.ts';
import { parseNeed } from '../protocol/rules.ts';
import { ALL_TOOLS, findTool } from '../tools/profiles.ts';

function faultInToolName(pattern: string, hostTools: string[]): string | undefined {
  // The tools of MCP servers are not known yet.
  if (/^mcp_|^(agent|skill):|\*/i.test(pattern)) return undefined;
  const names = [...ALL_TOOLS.map(({ name }) => name), ...hostTools];
  if (names.some((name) => name.toLowerCase() === pattern.toLowerCase())) return undefined;
  const meant = findTool(ALL_TOOLS, pattern);
  return meant ? `Tarn calls that tool ${meant.name}` : 'Tarn has no such tool; `tarn tools` lists them';
}

/** Why a rule can match nothing, if that is so. */
function faultIn(rule: string, allows: boolean, hostTools: string[]): string | undefined {
  const [, kind = '', pattern = ''] = RULE.exec(rule) ?? [];
  switch (kind.toLowerCase()) {
    case 'tool':
      return faultInToolName(pattern, hostTools);
    case 'host':
      return /[/\s]/.test(pattern) ? 'it takes a name such as example.com, with no scheme or path' : undefined;
    case 'needs': {
      const isKnown = NEEDS.some((need) => need === parseNeed(pattern).need);
      return isKnown ? undefined : `a command can need ${NEEDS.join(', ')}`;
    }
    case 'regenerated':
      return allows ? undefined : 'it can only be allowed';
    default:
      return undefined;
  }
}

/** A rule that matches nothing leaves the user believing in a protection that is not there. */
export function requireMatchableNames({ ledger, onlyTools = [] }: Settings, hostTools: string[]): void {
  for (const name of onlyTools) {
    const fault = faultInToolName(name, hostTools);
    if (fault) throw new UsageError(`The tool "${name}" cannot be offered: ${fault}.`);
  }
  for (const { name, value, source } of ledger.settings.values()) {
    const [section, effect] = name.split('.');
    const fault = section === 'permissions' && faultIn(String(value), effect === 'allow', hostTools);
    if (fault) throw new UsageError(`The rule ${value} (from: ${source}) can match nothing: ${fault}.`);
  }
}
