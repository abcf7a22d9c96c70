export { lockFile } from '../../platform/lock.ts';
export { Scratch } from '../../platform/scratch.ts';
export type { Attempt } from './attempt.ts';
export { runAttempts } from './attempts.ts';
export { Fleet, modelOptions } from './fleet.ts';
export type { AttemptsPlan } from './plan.ts';
