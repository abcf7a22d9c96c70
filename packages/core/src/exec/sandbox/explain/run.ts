import type { Env } from '../../../base/env.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import type { View } from '../plan.ts';
import type { Touched } from '../stand-ins.ts';

/** A command that has ended, with the sandbox that it had. */
export interface Run {
  command: string;
  output: string;
  failed: boolean;
  /** Whether it is known to write nothing. */
  onlyReads: boolean;
  startedAt: number;
  cwd: string;
  workspace: Workspace;
  env: Env;
  views: View[];
  /** Where the project's private home and layers are kept. */
  store: string;
  /** The project's secret files that were hidden, and the variables that were withheld. */
  secretFiles: string[];
  withheld: string[];
  touched: Touched;
  /** The hidden settings that the model has been told of in this session. */
  toldOf: Set<string>;
}

export const againWith = (how: string): string =>
  `If the task requires it, run it again with ${how}, which asks the user.`;
export const ASK_UNSANDBOXED = againWith('needs: "unsandboxed"');
export const ASK_SECRETS = againWith('needs: "secrets"');
