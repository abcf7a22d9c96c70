import type { LimitFunction } from 'p-limit';
import type { CommandOf } from '../../protocol/index.ts';
import type { Store } from '../../workspace/checkpoints/store/store.ts';
import type { Session } from '../session.ts';
import type { Board } from './board.ts';
import type { Crew } from './crew.ts';

/** What the stages of one run of attempts share. */
export interface Run {
  /** The user's session. */
  readonly session: Session;
  readonly request: CommandOf<'attempts'>;
  readonly signal: AbortSignal;
  readonly board: Board;
  readonly crew: Crew;
  /** The project's store, which holds what every attempt wrote. */
  readonly store: Store;
  /** Keeps the number of copies at work within the request's concurrency. */
  readonly limit: LimitFunction;
}
