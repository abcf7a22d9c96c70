/** One change of one thing: a file, or a ref. */
export interface Step<T> {
  before?: T;
  after?: T;
  /** The agent or the user made it. */
  unsure?: boolean;
  /** This session or another made it. */
  contested?: boolean;
}

export interface Traced<T> {
  /** As far back as it can go. */
  target?: T;
  /** Someone else's change is in the way of going further. */
  conflict?: boolean;
  /** One was, and the target lies beyond it. */
  forced?: boolean;
}

/** Goes back through a thing's changes for as long as nobody else's comes between. */
export function trace<T>(
  steps: Step<T>[],
  current: T | undefined,
  isSame: (a: T | undefined, b: T | undefined) => boolean,
  force: boolean,
): Traced<T> {
  const origin = steps[0]?.before;
  if (isSame(current, origin)) {
    const isUnbroken = steps.slice(1).every(({ before }, index) => isSame(before, steps[index]?.after));
    const wasPutBackSince = !isSame(current, steps.at(-1)?.after);
    if (isUnbroken || wasPutBackSince) return { target: current };
  }
  let target = current;
  for (const { before, after, unsure, contested } of steps.toReversed()) {
    if (isSame(target, before)) continue;
    // Bringing back what was deleted loses nothing, whether the agent deleted it or the user.
    const isDoubtful = contested || (unsure && after !== undefined);
    if (isDoubtful || !isSame(target, after))
      return force ? { target: origin, forced: true } : { target, conflict: true };
    target = before;
  }
  return { target };
}
