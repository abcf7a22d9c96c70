export type Effect = 'allow' | 'ask' | 'deny';

/** The rules of each effect, as the user wrote them. */
export type Permissions = Readonly<Record<Effect, readonly string[]>>;

/** Both sets of rules together. */
export function withRules(permissions: Permissions, more: Partial<Permissions>): Permissions {
  const merged = (effect: Effect) => [...new Set([...permissions[effect], ...(more[effect] ?? [])])];
  return { allow: merged('allow'), ask: merged('ask'), deny: merged('deny') };
}
