// What frontends share: the view of a session, and some words. All of this runs in a browser too.

export { printable, spelledOut } from './base/printable.ts';
export { clip, count, dollars, duration, oneLine, percent, tokens } from './base/wording.ts';
export { tellingLines } from './exec/shell/telling.ts';
export { currentBranch } from './journal/branch.ts';
export * from './journal/describe.ts';
export { History, type Message } from './journal/fold-history.ts';
export { durationOf, type Step, Steps, stateOf } from './journal/fold-steps.ts';
export { type Deed, deedsOf, describeDeed, describeStep, tagsOf } from './journal/step-deeds.ts';
export type { Checkpoint, Timeline } from './journal/timeline.ts';
export * from './journal/view/activity.ts';
export { type CallState, stateOfCall } from './journal/view/call-state.ts';
export { type CallRecord, Past } from './journal/view/past.ts';
export { SessionView } from './journal/view/session-view.ts';
export { callsOf, parseArguments, textOf } from './protocol/blocks.ts';
export { bareResult, messageOf, UsageError } from './protocol/failure.ts';
export type * from './protocol/index.ts';
export {
  EFFORTS,
  type Effort,
  MODES,
  type Mode,
  PROFILES,
  type Profile,
  RULE,
  RULE_HELP,
  SESSION_ID,
  type Tag,
} from './protocol/names.ts';
export { addTotals, NO_TOTALS, promptTokens, type Totals } from './protocol/totals.ts';
export { describeChanges } from './session/file-news.ts';
