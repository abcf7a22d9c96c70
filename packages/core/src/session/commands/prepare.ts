import type { Session } from '../session.ts';
import { warmUpSnapshot } from '../warm-up.ts';

/** Starts now what the next prompt would otherwise wait for. */
export function prepare(session: Session): void {
  session.opening.model.model.prepare?.();
  warmUpSnapshot(session);
}
