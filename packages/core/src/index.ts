// The schemas are in `@tarn/core/protocol`, so that a frontend which needs only their types never loads zod.
export { type Agent, createAgent } from './client/agent.ts';
export { callsOf, parseArguments, textOf } from './protocol/blocks.ts';
export { bareResult, messageOf, UsageError } from './protocol/failure.ts';
export type * from './protocol/index.ts';
export { MODES, type Mode, PROFILES, type Profile } from './protocol/names.ts';
export { addTotals, NO_TOTALS, promptTokens, type Totals } from './protocol/totals.ts';
export { printable } from './text/printable.ts';
export { clip, count } from './text/wording.ts';
