import type { Workspace } from '../files/workspace.ts';
import type { Access } from '../protocol/index.ts';
import type { Mode } from '../protocol/names.ts';

export type Verdict = { answer: 'allow' } | { answer: 'ask' | 'deny'; reason: string };

const ALLOW: Verdict = { answer: 'allow' };

/** Decides whether one access may go ahead. Every tool call passes through here. */
export function judge(access: Access, mode: Mode, workspace: Workspace): Verdict {
  if (mode === 'full' || access.kind === 'read') return ALLOW;
  const what = access.kind === 'run' ? 'running commands' : 'changing files';
  if (mode === 'read-only') return { answer: 'deny', reason: `read-only mode forbids ${what} (--mode auto allows it)` };
  if (access.kind === 'write' && !workspace.contains(access.path)) {
    const reason = `${workspace.resolve(access.path)} is outside the workspace (--mode full allows it)`;
    return { answer: 'ask', reason };
  }
  return mode === 'ask' ? { answer: 'ask', reason: `${what} needs approval (--mode auto allows it)` } : ALLOW;
}
