export const MODES = ['read-only', 'ask', 'auto', 'full'] as const;
export type Mode = (typeof MODES)[number];

export const PROFILES = ['default', 'trae', 'minimal'] as const;
export type Profile = (typeof PROFILES)[number];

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
