// What commands are answered with.
import type { FileChange } from './content.ts';
import type { Effort, Mode, Profile } from './names.ts';

/** Something in a file that Tarn found, and what became of it. */
export interface Finding {
  state: 'loaded' | 'untrusted' | 'unsupported';
  kind: 'settings' | 'instructions' | 'skill' | 'command' | 'subagent';
  path: string;
  /** Its name, or the part of the file that is meant. */
  what: string;
}

export interface SessionInfo {
  sessionId: string;
  cwd: string;
  /** The journal's file. */
  path: string;
  /** The id of a resumed session's last entry, for a frontend that has read the journal by itself. */
  resumedAt?: number;
  branch?: string;
  provider: string;
  model: string;
  contextWindow?: number;
  /** The reasoning effort in use, and the levels that the model accepts. */
  effort?: Effort;
  efforts: Effort[];
  mode: Mode;
  /** Set by `info`, which tries the sandbox. `problem` says why there is none. */
  sandbox?: { name?: string; problem?: string };
  profile: Profile;
  /** Each can be called as /NAME. */
  skills: { name: string; description: string; path: string; argumentHint?: string }[];
  /** The instructions, skills, subagents and settings that were loaded, that wait for trust, or that Tarn does not support. */
  findings: Finding[];
  /** What the user should know about the configuration or the resumed session. */
  warnings: string[];
}

export interface ModelChoice {
  provider: string;
  model: string;
  /** Dollars per million tokens. */
  price?: { input: number; output: number };
}

export interface SessionSummary {
  sessionId: string;
  cwd: string;
  /** The journal's file. */
  path: string;
  /** Its name, or else its first prompt. */
  title: string;
  time: number;
  /** Whether it is an attempt or a replay, and so no session to continue. */
  aside: boolean;
  attempt?: { group: string; number: number; owner?: string };
}

export interface Patch {
  /** For `git apply`. It is always valid UTF-8. */
  text: string;
  /** For `adopt`. */
  ref: string;
  /** The same for patches that differ only in blank lines and trailing blanks. */
  key: string;
  /** Changed, but not in `text`. `adopt` still applies the secret ones. */
  omitted: { path: string; reason: 'too large' | 'an ignored folder' | 'an added folder' | 'secret' }[];
  changesSource: boolean;
  /** Whether it takes lines out of tests that were there. */
  weakensTests: boolean;
}

/** A part of a repository's state that an undo or a redo changes. */
export interface GitRestoration {
  /** An `operation` is an open merge, rebase, cherry-pick or bisection. `files` are objects, configuration and hooks. */
  kind: 'head' | 'branch' | 'tag' | 'ref' | 'index' | 'stash' | 'operation' | 'files' | 'repository' | 'no repository';
  gitDir: string;
  name?: string;
  /** The commit or branch that HEAD or a ref leaves, and the one that it goes to. */
  from?: string;
  to?: string;
}

export interface UndoReport {
  /** The prompt of the first turn that is reversed. */
  prompt: string;
  /** Ignored files come last, and have no lines. */
  restored: (FileChange & { action: 'restore' | 'delete' | 'recreate' })[];
  git: GitRestoration[];
  /** Commits that go away here and stay on a remote: the newest, their number, and a remote branch that has them. */
  pushed: { commit: string; count: number; remote: string }[];
  /** Left alone, since someone else has changed them. */
  conflicts: string[];
  /** What cannot be put back, and why. */
  lost: { path: string; reason: string }[];
  remarks: string[];
}

export interface CheckReport {
  passed: boolean;
  output: string;
  /** The tests that were put back first. */
  restored: string[];
}

/** The first step of a replay that did something else than it had done. */
export interface Divergence {
  step: number;
  call: string;
  diff: string;
}
