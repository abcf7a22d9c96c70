// Judges the hosts of the web tools, and the tools of MCP servers and of the embedding program.
import type { HostPattern } from '../protocol/rules.ts';
import type { Rules } from './rules.ts';
import { type Objection, type Policy, readOnly, restrictions } from './verdict.ts';

export const hostRestrictions = (rules: Rules, host: HostPattern): Objection[] =>
  restrictions(rules, 'host', (effect) => rules.host(effect, host));

export function judgeHost({ mode, rules }: Policy, host: HostPattern): Objection[] {
  const objections = hostRestrictions(rules, host);
  if (mode === 'full' || rules.host('allow', host)) return objections;
  const action = `reaching ${host.name}`;
  const rule = `host(${host.name})`;
  if (mode === 'read-only') return [...objections, { ...readOnly(action), remedy: `--allow '${rule}' allows it` }];
  return [...objections, { answer: 'ask', reason: `${action} needs approval`, rule }];
}

export function judgeTool({ mode, rules }: Policy, name: string): Objection[] {
  const objections = restrictions(rules, 'tool', (effect) => rules.tool(effect, name));
  if (mode === 'full') return objections;
  if (mode === 'read-only') {
    return [
      ...objections,
      { ...readOnly(`the tool ${name}`), remedy: `--mode auto --allow 'tool(${name})' allows it` },
    ];
  }
  if (rules.tool('allow', name)) return objections;
  return [...objections, { answer: 'ask', reason: `the tool ${name} needs approval`, rule: `tool(${name})` }];
}
