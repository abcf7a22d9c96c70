import * as z from 'zod';
import type { SessionInfo } from './answers.ts';
import { Attempt, AttemptsVerdict } from './attempt.ts';
import {
  Access,
  Block,
  FileChange,
  FileCounts,
  Image,
  Job,
  Outcome,
  Stop,
  ToolKind,
  ToolOutput,
  ToolSchema,
  Usage,
} from './content.ts';
import { EFFORTS, MODES, PROFILES, STATUSES, TAGS } from './names.ts';

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

const costUsd = z.number().nullable();

export const Denial = z.object({
  /** `forbidden` by a rule or the mode, `declined` by the user, or `unattended` if there was nobody to ask. */
  kind: z.enum(['forbidden', 'declined', 'unattended']),
  tool: z.string(),
  subject: z.string(),
  reason: z.string(),
});
export type Denial = z.infer<typeof Denial>;

export const Result = event('result', {
  status: z.enum(STATUSES),
  /** The answer, or why there is none. */
  text: z.string(),
  /** Null if the run failed before it had a session. */
  sessionId: z.string().nullable(),
  steps: z.number(),
  usage: Usage,
  costUsd,
  denied: z.array(Denial),
  /** The answer as data, if the prompt gave a schema. */
  output: z.unknown().optional(),
  /** Set if the provider refused the request itself, as invalid or too long. Sending it again will not help. */
  refused: z.literal(true).optional(),
  /** Set if the provider was out of reach, or refused the first request. That says nothing about the model. */
  outage: z.literal(true).optional(),
  /** Set if the core died. The client then makes up this result, which is in no journal. */
  crashed: z.literal(true).optional(),
});
export type Result = z.infer<typeof Result>;

export const StepSummary = z.object({ task: z.string(), details: z.string(), tags: z.array(z.enum(TAGS)) });
export type StepSummary = z.infer<typeof StepSummary>;

/** Events that go into the journal. */
export const Durable = z.discriminatedUnion('type', [
  event('session', {
    version: z.number(),
    sessionId: z.string(),
    cwd: z.string(),
    /** The folder of which `cwd` was a copy. */
    origin: z.string().optional(),
    /** What it began with. */
    provider: z.string().optional(),
    model: z.string().optional(),
    forkOf: z.string().optional(),
    /** Set if the entries were made from another agent's file, and so have no checkpoints. */
    importedFrom: z.literal('trae').optional(),
    /** Marks one of several attempts at a task. Those of one `group` belong together, and the session `owner` judged them. */
    attempt: z.object({ group: z.string(), number: z.number(), owner: z.string().optional() }).optional(),
  }),
  /** The fixed start of every request that follows. */
  event('context', {
    profile: z.enum(PROFILES),
    maxSteps: z.number().optional(),
    system: z.string(),
    tools: z.array(ToolSchema),
  }),
  event('user', {
    text: z.string(),
    images: z.array(Image).optional(),
    attachments: z.array(z.object({ path: z.string(), text: z.string(), headline: z.string() })).optional(),
    /** `tarn` marks a correction from the loop, and `note` something that the model should know has happened. */
    origin: z.enum(['prompt', 'steer', 'tarn', 'note']),
  }),
  event('reply', {
    step: z.number(),
    provider: z.string(),
    model: z.string(),
    api: z.string(),
    blocks: z.array(Block),
    stop: Stop,
    /** The provider's own word for why it stopped. */
    finishReason: z.string().optional(),
    /** Only from a Trae trajectory: what that agent remarked on the step's results, and why the step broke off. */
    reflection: z.string().optional(),
    error: z.string().optional(),
    usage: Usage,
    costUsd,
    ms: z.number(),
    /** Set if the step was taken over from this attempt. What it used has then been counted in a `side_call`. */
    attempt: z.number().optional(),
  }),
  event('tool_call', {
    callId: z.string(),
    name: z.string(),
    subject: z.string(),
    kind: ToolKind,
    /** The tool's own words for the call, if those for its kind do not fit. */
    activity: z.string().optional(),
    /** `user` marks a command that the user typed. */
    origin: z.enum(['model', 'user']),
  }),
  event('tool_result', {
    callId: z.string(),
    name: z.string(),
    ms: z.number(),
    ...ToolOutput.shape,
    outcome: Outcome,
    /** True for every outcome but `ok`. */
    isError: z.boolean().optional(),
  }),
  /** Lakeview's words for a step: first derived from its calls, then perhaps refined by a model. */
  event('summary', { replyId: z.number(), refined: z.boolean(), ...StepSummary.shape }),
  /** A model request outside the conversation, or one whose reply was not usable and was `discarded`. */
  event('side_call', {
    purpose: z.enum(['lakeview', 'compaction', 'attempts', 'discarded']),
    /** After `adopt`, the session whose steps stand for the turn. */
    sessionId: z.string().optional(),
    model: z.string(),
    usage: Usage,
    costUsd,
  }),
  /** Voids the deltas since `step_start`. */
  event('retry', {
    attempt: z.number(),
    maxRetries: z.number(),
    delayMs: z.number(),
    reason: z.string(),
    rateLimited: z.boolean().optional(),
  }),
  /** The provider refused earlier content, or would. Later requests leave it out, but for the last `keep` messages. */
  event('withdrawal', { content: z.enum(['images', 'reasoning']), reason: z.string(), keep: z.number().optional() }),
  event('mode', { mode: z.enum(MODES) }),
  /** The reasoning effort that the user chose, which a resumed session keeps. */
  event('effort', { effort: z.enum(EFFORTS) }),
  /** All but the last `keep` messages are replaced by the summary or, without one, lose their tool output. */
  event('compaction', {
    keep: z.number(),
    /** The characters left to each kept tool result. */
    limit: z.number(),
    summary: z.string().optional(),
    tokensBefore: z.number(),
    tokensAfter: z.number(),
  }),
  /** The whole tree, as a reference into the checkpoint store. Checkpoints say what changed from there. */
  event('snapshot', {
    ref: z.string(),
    /** Only in format 1. */
    git: z.string().optional(),
  }),
  event('checkpoint', {
    /**
     * `unsure`: while a job or another session ran, or Tarn was down, so perhaps by the agent.
     * `attempt`: by a step of a winning attempt, in its copy. The checkpoint of its whole patch follows.
     */
    by: z.enum(['agent', 'user', 'unsure', 'undo', 'redo', 'attempt']),
    callId: z.string().optional(),
    /** The checkpoints that an undo or a redo reverses. */
    reverses: z.array(z.number()).optional(),
    /** Set if it reverses them only under these paths. */
    paths: z.array(z.string()).optional(),
    /** It holds only caches and the like, so a turn with nothing else is not one to undo. */
    incidental: z.boolean().optional(),
    /** Ends the account of a turn in which Tarn was killed. What changes after it is the user's work. */
    recovered: z.boolean().optional(),
    ref: z.string(),
    /** The changed files, less ignored ones and git's own. */
    count: z.number(),
    /** The first few, with how many lines changed. */
    files: z.array(FileCounts),
    /** What the agent's changes now add up to. After a step `files` updates the list, and after an undo replaces it. */
    session: z
      .object({ count: z.number(), files: z.array(FileCounts), unlisted: z.array(z.string()).optional() })
      .optional(),
  }),
  /** The user takes back a change. The checkpoint that follows is a turn of its own. */
  event('revert', { path: z.string(), part: z.enum(['file', 'hunk']) }),
  /** An undo or a redo is about to change files. If its checkpoint does not follow, the next one finishes it. */
  event('undo_start', {
    by: z.enum(['undo', 'redo']),
    reverses: z.array(z.number()),
    paths: z.array(z.string()).optional(),
    ref: z.string(),
    /** What it knows that it will leave. */
    conflicts: z.array(z.string()),
    lost: z.array(z.object({ path: z.string(), reason: z.string() })),
  }),
  /** The turn is given to attempts, which `verify` checks. */
  event('attempts_start', { verify: z.string().optional() }),
  /** How an attempt stands. It replaces the one before with the same number. */
  event('attempt', { attempt: Attempt }),
  event('attempts_end', AttemptsVerdict.shape),
  /** Its parent is the point that the conversation has gone back to. */
  event('rewind', {
    /** What the entries that it went back over had used. It is not stored, but worked out when a branch is read. */
    abandoned: z.object({ usage: Usage, costUsd }).optional(),
  }),
  Result,
]);
export type Durable = z.infer<typeof Durable>;

/** Events that matter only while they happen. */
export const Live = z.discriminatedUnion('type', [
  event('step_start', { step: z.number() }),
  event('compacting', {}),
  /** How much of a call the model has written so far. */
  event('call_progress', { name: z.string(), chars: z.number() }),
  event('text_delta', { text: z.string() }),
  event('reasoning_delta', { text: z.string() }),
  /** The last lines that a running command has printed; each replaces the one before. */
  event('tool_progress', { callId: z.string(), tail: z.string() }),
  event('approval_request', {
    callId: z.string(),
    name: z.string(),
    /** What asks: a call of the model's, a file that a message names, or a background job's connection. */
    origin: z.enum(['model', 'attachment', 'job']),
    kind: ToolKind,
    /** The call's arguments, in short. */
    subject: z.string().optional(),
    access: Access,
    reason: z.string(),
    /** The edit that would be made. */
    change: FileChange.optional(),
    /** The rules that "always" would add, and whether they would outlast the session. */
    always: z.object({ rules: z.array(z.string()), lasting: z.boolean() }).optional(),
  }),
  /** The question is closed, by an answer or by an interrupt. */
  event('approval_answered', { callId: z.string(), allow: z.boolean() }),
  /** The steering messages that the model has yet to be handed. Each list replaces the one before. */
  event('waiting', { messages: z.array(z.object({ id: z.number(), text: z.string() })) }),
  /** All jobs, whenever one starts or ends. */
  event('jobs', { jobs: z.array(Job) }),
  /** Follows each change of mode, model or effort. */
  event('info', { info: z.custom<SessionInfo>() }),
  event('host_call', { callId: z.string(), name: z.string(), input: z.unknown() }),
  /** Something to tell the user that is no part of the conversation. */
  event('notice', { text: z.string() }),
]);
export type Live = z.infer<typeof Live>;

export const Envelope = z.object({
  id: z.number(),
  parent: z.number().nullable(),
  /** `main`, or for a subagent the id of the call that started it. */
  agent: z.string(),
  time: z.number(),
});

/** One line of a journal. */
export type Entry = Durable & z.infer<typeof Envelope>;
export type Event = Entry | Live;
export type EventOf<Type extends Event['type']> = Extract<Durable | Live, { type: Type }>;
