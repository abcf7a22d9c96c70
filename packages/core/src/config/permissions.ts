export const EFFECTS = ['allow', 'ask', 'deny'] as const;
export type Effect = (typeof EFFECTS)[number];

/** The rules of each effect, as the user wrote them. */
export type Permissions = Readonly<Record<Effect, readonly string[]>>;

/** Both sets of rules together. */
export function withRules(permissions: Permissions, more: Partial<Permissions>): Permissions {
  const merged = (effect: Effect) => [...new Set([...permissions[effect], ...(more[effect] ?? [])])];
  return { allow: merged('allow'), ask: merged('ask'), deny: merged('deny') };
}
