export type Effect = 'allow' | 'ask' | 'deny';

/** The rules of each effect, as the user wrote them. */
export type Permissions = Record<Effect, string[]>;
