import type { Confinement } from '../exec/sandbox/confinement.ts';
import type { Mode } from '../protocol/names.ts';
import { describeRule } from '../protocol/rules.ts';
import type { SecretFiles } from '../workspace/secrets/files.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Rules } from './rules.ts';

/** Why something may not simply go ahead. No objections means that it may. */
export interface Objection {
  /** `invalid` is the model's mistake, and no matter of permission. */
  answer: 'ask' | 'deny' | 'invalid';
  reason: string;
  /** The rule that would remove it. */
  rule?: string;
  /** What else would. */
  remedy?: string;
  secret?: boolean;
  /** The true path that it concerns. A command that is allowed to read it must then be shown it. */
  path?: string;
}

export interface Policy {
  mode: Mode;
  rules: Rules;
  workspace: Workspace;
  ownFolders: readonly string[];
  ownFiles: readonly string[];
  secretFiles: Pick<SecretFiles, 'isSecret'>;
  sandbox: Pick<Confinement, 'scratch' | 'shows' | 'isCommandsOwn'>;
}

/** What the user's own restrictions say, in every mode. `find` gives the pattern that matches. */
export function restrictions(
  rules: Rules,
  kind: string,
  find: (effect: 'deny' | 'ask') => string | undefined,
): Objection[] {
  return (['deny', 'ask'] as const).flatMap((answer) => {
    const pattern = find(answer);
    if (!pattern) return [];
    const rule = `${kind}(${pattern})`;
    const origin = rules.originOf(answer, rule);
    if (answer === 'deny')
      return { answer, reason: `the rule ${rule} forbids this`, remedy: `remove it from ${origin}` };
    const reason = `your settings ask about ${describeRule(rule)}`;
    return { answer, reason, remedy: `remove ${rule} from ${origin}` };
  });
}

export const readOnly = (what: string): Objection => ({
  answer: 'deny',
  reason: `read-only mode forbids ${what}`,
  remedy: '--mode auto allows it',
});
