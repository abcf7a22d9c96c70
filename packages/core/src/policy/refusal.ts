import type { Denial } from '../protocol/index.ts';

/** Why a call must not run. */
export interface Refusal {
  /** A `mistake` and a `hook`'s objection are for the model to put right. The other kinds deny permission. */
  kind: Denial['kind'] | 'mistake' | 'hook';
  reason: string;
}
