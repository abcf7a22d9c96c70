export { modelOptions } from '../../config/model-name.ts';
export { lockFile } from '../../platform/lock.ts';
export { Scratch } from '../../platform/scratch.ts';
export type { Attempt } from '../../protocol/attempt.ts';
export { type AttemptsPlan, runAttempts } from './attempts.ts';
