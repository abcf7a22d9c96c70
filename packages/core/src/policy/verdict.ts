import type { Mode } from '../protocol/names.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Rules } from './rules.ts';

/** Why something may not simply go ahead. No objections means that it may. */
export interface Objection {
  /** `invalid` is the model's mistake, and no matter of permission. */
  answer: 'ask' | 'deny' | 'invalid';
  reason: string;
  /** The rule that would remove it. */
  rule?: string;
  /** What else would, if there is no such rule. */
  remedy?: string;
  secret?: boolean;
  /** It concerns a search through a whole folder of the user's. */
  sweeping?: boolean;
}

export interface Policy {
  mode: Mode;
  rules: Rules;
  workspace: Workspace;
  ownFolders: readonly string[];
  ownFiles: readonly string[];
  /** The session's temporary folder, if it has one yet. */
  scratch?: string;
}

/** What the user's own restrictions say, in every mode. `find` gives the pattern that matches. */
export function restrictions(kind: string, find: (effect: 'deny' | 'ask') => string | undefined): Objection[] {
  return (['deny', 'ask'] as const).flatMap((answer) => {
    const pattern = find(answer);
    return pattern
      ? {
          answer,
          reason: `the rule ${kind}(${pattern}) ${answer === 'deny' ? 'forbids' : 'asks about'} this`,
          remedy: `remove it from permissions.${answer}`,
        }
      : [];
  });
}

export const readOnly = (what: string): Objection => ({
  answer: 'deny',
  reason: `read-only mode forbids ${what}`,
  remedy: '--mode auto allows it',
});
