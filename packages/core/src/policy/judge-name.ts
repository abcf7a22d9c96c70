import { type Objection, type Policy, readOnly, restrictions } from './verdict.ts';

interface Named {
  kind: 'host' | 'tool' | 'needs';
  name: string;
  /** What the user is told when asked. */
  reason: string;
  /** What read-only mode says that it forbids. Undefined if that mode may ask about it. */
  action?: string;
}

/** Judges a host, a tool or a lifting of the sandbox, each of which needs a rule or an approval. */
export function judgeName({ mode, rules }: Policy, { kind, name, reason, action }: Named): Objection[] {
  const objections = restrictions(kind, (effect) => rules.named(effect, kind, name));
  if (mode === 'full') return objections;
  const isAllowed = Boolean(rules.named('allow', kind, name));
  const isAllowedHost = kind === 'host' && isAllowed;
  if (mode === 'read-only' && action && !isAllowedHost) return [readOnly(action)];
  return isAllowed ? objections : [...objections, { answer: 'ask', reason, rule: `${kind}(${name})` }];
}
