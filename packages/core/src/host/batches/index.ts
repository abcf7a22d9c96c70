// A batch's output folder: its format, how to read it, and what its rows add up to.

export { saveFile } from '../../base/save-file.ts';
export { wildcard } from '../../base/wildcard.ts';
export * from './format.ts';
export * from './read-batch.ts';
export type { Estimate } from './statistics.ts';
export * from './summary.ts';
