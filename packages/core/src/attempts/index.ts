export { Scratch } from '../files/scratch.ts';
export { lockFile } from '../journal/lock.ts';
export { type Attempt, type AttemptsPlan, runAttempts } from './attempts.ts';
export { Fleet, modelOptions } from './fleet.ts';
