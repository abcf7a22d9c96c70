export const MODES = ['read-only', 'ask', 'auto', 'full'] as const;
export type Mode = (typeof MODES)[number];

export const PROFILES = ['default', 'trae', 'minimal'] as const;
export type Profile = (typeof PROFILES)[number];
