// What a step did and how that went, in a few words. They follow from its calls and results, and need no model.
import { count, oneLine } from '../base/wording.ts';
import { textOf } from '../protocol/blocks.ts';
import type { EventOf } from '../protocol/index.ts';
import type { Tag } from '../protocol/names.ts';
import type { Step } from './fold-steps.ts';
import { filesOfCall } from './recorded-kinds.ts';
import { gistOf } from './step-summary.ts';

export interface Deed {
  /** Such as "Edited csv.ts" or "npm test". */
  what: string;
  /** Such as "2 failed". */
  outcome?: string;
  hasFailed?: boolean;
}

/** The words for a call that has no result. Only a frontend knows whether it runs, waits or was cut off. */
type DescribeOpen = (callId: string) => string;

type Start = EventOf<'tool_call'>;
type Checkpoint = EventOf<'checkpoint'>;
type Result = EventOf<'tool_result'>;

const COMMAND_CHARS = 24;
const FILES_NAMED = 2;
const SUBJECT_CHARS = 120;
/** How test runners word their tallies. */
const FAILED = /\b([1-9]\d*) (?:failed|failing|failures?)\b|^[#ℹ] fail ([1-9]\d*)|\bfailures=([1-9]\d*)/gm;
const PASSED = /\b([1-9]\d*) (?:passed|passing)\b|^[#ℹ] pass ([1-9]\d*)/gm;
const FILE_VERBS: Partial<Record<Start['kind'], string>> = { read: 'Read', edit: 'Edited' };

/** Runners count files before they count tests, so the last count is the one to give. */
function lastCount(pattern: RegExp, output: string): string | undefined {
  return [...output.matchAll(pattern)].at(-1)?.slice(1).find(Boolean);
}

/** Without the change of folder before it, and the filters after it. Of a long one, the words before its flags. */
function gistOfCommand(command: string): string {
  const [firstLine = ''] = command.trim().split('\n');
  const gist = firstLine.replace(/^cd [^&;]+(&&|;) */, '').replace(/ (2>&1|\| *(head|tail|grep|cat)\b).*/, '');
  return gist.length > COMMAND_CHARS ? gist.replace(/ [-'"<].*/, '') : gist;
}

const fileNames = (subject: string) => subject.replace(/[^\s,]*\/(?=[^\s,/])/g, '');

const filesNamedIn = ({ name, subject }: Start) => fileNames(filesOfCall(name, subject));

function changedFiles({ files, count: total }: Checkpoint): string {
  return total > FILES_NAMED ? count(total, 'file') : files.map(({ path }) => fileNames(path)).join(', ');
}

function commandDeed({ subject, activity }: Start, result?: Result, checkpoint?: Checkpoint): Deed {
  const what = activity ?? gistOfCommand(subject);
  if (!result) return { what };
  if (result.exitCode === undefined) return { what, outcome: result.headline, hasFailed: result.isError };
  const failed = lastCount(FAILED, result.text);
  if (failed) return { what, outcome: `${failed} failed`, hasFailed: true };
  if (result.isError) return { what, outcome: result.headline, hasFailed: true };
  const passed = lastCount(PASSED, result.text);
  if (passed) return { what, outcome: `${passed} passed` };
  if (!checkpoint?.count) return { what, outcome: 'ok' };
  if (result.edited) return { what: `Edited ${changedFiles(checkpoint)}` };
  return { what, outcome: `${checkpoint.count} changed` };
}

function deedOf(start: Start, result?: Result, checkpoint?: Checkpoint): Deed {
  const { kind, name, subject, activity } = start;
  if (kind === 'run') return commandDeed(start, result, checkpoint);
  if (!result || result.isError) {
    const object = FILE_VERBS[kind] ? filesNamedIn(start) : subject;
    return { what: `${name} ${object}`.trim(), outcome: result?.headline, hasFailed: result?.isError };
  }
  if (result.todos) return { what: 'Plan', outcome: result.headline };
  switch (kind) {
    case 'read':
    case 'edit':
      return { what: `${FILE_VERBS[kind]} ${filesNamedIn(start)}` };
    case 'search':
      return { what: activity ?? (subject ? `"${subject}"` : name), outcome: result.headline };
    case 'delegate':
      return { what: 'Subagent', outcome: result.headline };
    case 'think':
      return { what: 'Thought it through' };
    case 'report':
      return { what: 'Finished the task' };
    default:
      return { what: `${name} ${subject}`.trim(), outcome: result.headline };
  }
}

/** One for each call that has started. Files that are read or edited one after another share one. */
export function deedsOf({ reply, calls }: Step, describeOpen: DescribeOpen = () => 'running'): Deed[] {
  if (!calls.length) {
    const outcome = reply.stop === 'interrupted' ? 'interrupted' : undefined;
    return [{ what: gistOf(textOf(reply.blocks)) || 'Thought it through', outcome }];
  }
  const deeds: Deed[] = [];
  let listing: { kind: Start['kind']; names: Set<string> } | undefined;
  for (const { start, result, checkpoint } of calls) {
    if (!start) continue;
    const deed = deedOf(start, result, checkpoint);
    if (!result) deed.outcome = describeOpen(start.callId);
    const verb = deed.outcome ? undefined : FILE_VERBS[start.kind];
    if (verb && listing?.kind === start.kind) deeds.pop();
    else listing = verb ? { kind: start.kind, names: new Set() } : undefined;
    listing?.names.add(filesNamedIn(start));
    const what = listing ? `${verb} ${[...listing.names].join(', ')}` : deed.what;
    deeds.push({ ...deed, what: oneLine(what, SUBJECT_CHARS) });
  }
  return deeds;
}

export const describeDeed = ({ what, outcome }: Deed): string => (outcome ? `${what}: ${outcome}` : what);

/** A model's words for the step, if there are any, and otherwise what it did. */
export function describeStep(step: Step, describeOpen?: DescribeOpen): string {
  return step.summary?.refined ? step.summary.task : deedsOf(step, describeOpen).map(describeDeed).join('; ');
}

export function tagsOf({ calls, summary }: Step): Tag[] {
  // The tags were given before the step ran, when a command that edits could still pass for a check.
  const hasEditedByCommand = calls.some(({ start, result }) => start?.kind === 'run' && result?.edited);
  return hasEditedByCommand ? ['WRITE_FIX'] : (summary?.tags ?? []);
}
