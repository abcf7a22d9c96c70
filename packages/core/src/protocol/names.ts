export const STATUSES = ['done', 'failed', 'limit', 'blocked', 'interrupted'] as const;

export const MODES = ['read-only', 'ask', 'auto', 'full'] as const;
export type Mode = (typeof MODES)[number];

export const PROFILES = ['default', 'trae', 'minimal', 'research'] as const;
export type Profile = (typeof PROFILES)[number];

export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** Trae's kinds of step. */
export const TAGS = [
  'WRITE_TEST',
  'VERIFY_TEST',
  'EXAMINE_CODE',
  'WRITE_FIX',
  'VERIFY_FIX',
  'REPORT',
  'THINK',
  'OUTLIER',
] as const;
export type Tag = (typeof TAGS)[number];

/** What a command can ask for beyond the sandbox. */
export const NEEDS = ['network', 'secrets', 'network+secrets', 'unsandboxed'] as const;
export type Needs = (typeof NEEDS)[number];

/** A permission rule, such as `run(git push)` or `read(~/notes)`. */
export const RULE = /^\s*(run|read|write|host|tool|needs|regenerated)\s*\(\s*(\S.*?)\s*\)\s*$/is;
export const RULE_HELP =
  'a rule is run(COMMAND), read(PATH), write(PATH), host(NAME), tool(NAME), needs(WHAT) or regenerated(PATH)';

/** Two weeks, which is within what one timer can count. */
export const LONGEST_TURN_SECONDS = 1_209_600;

export const SESSION_ID = /^\d{8}-[a-z\d]{1,8}$/;
