// Many agents, many tasks, long records and the tokens that a long task costs.
import { attemptsAndBatches } from './attempts.ts';
import { embedded } from './embedded.ts';
import type { Suite } from './measure.ts';
import { records } from './records.ts';
import { tokens } from './tokens.ts';

export const many: Suite = async function* () {
  for (const part of [tokens, records, attemptsAndBatches, embedded]) yield* part();
};
