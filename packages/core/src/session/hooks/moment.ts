import type { Hook } from '../../config/schema.ts';
import type { Access, ToolOutput } from '../../protocol/index.ts';
import type { Mode } from '../../protocol/names.ts';
import type { Fields } from '../../tools/tool.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { AsideResult } from '../run-aside.ts';

/** A call as hooks see it. For an edit of several files there is one for each file. */
export interface HookedCall {
  tool: string;
  /** The tool's name, and those of the usual tools whose job this call does. */
  toolNames: string[];
  input: Fields;
  path?: string;
  accesses: Access[];
}

/** A point at which hooks run. */
export type Moment =
  | { event: 'before_tool'; call: HookedCall }
  | { event: 'after_tool'; call: HookedCall; output: ToolOutput }
  | { event: 'turn_end'; answer: string; wasSentBack: boolean }
  | { event: 'session_start'; source: 'startup' | 'resume' }
  | { event: 'prompt'; prompt: string };

/** What a hook has said. */
export interface Verdict {
  /** Why what was about to happen may not, or what is wrong with what has happened. */
  objection?: string;
  /** Whether the turn must end, with the objection as the reason. */
  stopsTurn?: boolean;
  /** Why the user must be asked first. */
  question?: string;
  /** For the model. */
  context?: string;
  /** For the user. */
  notice?: string;
}

export interface HookSession {
  sessionId: string;
  journal: string;
  workspace: Workspace;
  mode(): Mode;
}

/** The conventions for which a hook was written. */
export interface Dialect {
  applies(hook: Hook, moment: Moment): boolean;
  /** What it gets on its stdin. */
  input(moment: Moment, session: HookSession, where: { callId: string; shellFolder: string }): object;
  /** The shell code that runs it. */
  script(hook: Hook, moment: Moment, session: HookSession): string;
  verdict(hook: Hook, moment: Moment, result: AsideResult): Verdict;
}
