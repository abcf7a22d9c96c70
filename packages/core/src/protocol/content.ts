import * as z from 'zod';
import { Image, Todo } from './inputs.ts';
import { NEEDS } from './names.ts';

export * from './inputs.ts';

/** What a provider needs back, unchanged, when a block is replayed: signatures, item ids, encrypted reasoning. */
const raw = z.record(z.string(), z.unknown()).optional();

export const Call = z.object({
  type: z.literal('call'),
  id: z.string(),
  name: z.string(),
  /** As the model wrote them, so not always valid JSON. */
  arguments: z.string(),
  raw,
});
export type Call = z.infer<typeof Call>;

export const Block = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('text'),
    text: z.string(),
    /** OpenAI's mark of a remark or a final answer. Unlike `raw`, it still holds once earlier messages have changed. */
    phase: z.string().optional(),
    raw,
  }),
  z.object({ type: z.literal('reasoning'), text: z.string(), raw }),
  Call,
]);
export type Block = z.infer<typeof Block>;

/** Tokens. The four counts do not overlap, and `output` includes reasoning. */
export const Usage = z.object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() });
export type Usage = z.infer<typeof Usage>;

export const Stop = z.enum(['end', 'length', 'pause', 'refusal', 'interrupted']);
export type Stop = z.infer<typeof Stop>;

export const FileChange = z.object({
  path: z.string(),
  added: z.number(),
  removed: z.number(),
  /** Unified hunks, without file headers. */
  diff: z.string(),
  /** Set in the lists of what a step, a turn or the session has changed. */
  status: z.enum(['added', 'modified', 'deleted', 'renamed']).optional(),
  /** The path that a renamed file had. */
  from: z.string().optional(),
  /** In octal, if the permissions have changed. */
  mode: z.object({ before: z.string(), after: z.string() }).optional(),
  /** It is no text, or too large, so no lines are counted. */
  binary: z.boolean().optional(),
  /** Git ignores it. */
  ignored: z.boolean().optional(),
  /** It holds secrets, so its lines are left out. */
  secret: z.boolean().optional(),
  /** It includes edits that someone else made between the agent's, so it cannot be reverted as a whole. */
  mixed: z.boolean().optional(),
});
export type FileChange = z.infer<typeof FileChange>;

export const FileCounts = FileChange.omit({ diff: true });
export type FileCounts = z.infer<typeof FileCounts>;

/** What a call does, for those who show it or sum it up. */
export const ToolKind = z.enum(['read', 'search', 'edit', 'run', 'fetch', 'think', 'delegate', 'report', 'other']);
export type ToolKind = z.infer<typeof ToolKind>;

/** How a call ended. An `invalid` one fitted no tool's schema. `unknown` means that Tarn stopped before it reported back. */
export const Outcome = z.enum(['ok', 'failed', 'timed_out', 'interrupted', 'denied', 'invalid', 'not_run', 'unknown']);
export type Outcome = z.infer<typeof Outcome>;

/** A port on which a job listens. It is `open` on the user's loopback too, unless something else has `taken` it there. */
export const JobPort = z.object({ port: z.number(), state: z.enum(['open', 'taken']) });
export type JobPort = z.infer<typeof JobPort>;

/** A command that has outlived its call. */
export const Job = z.object({
  id: z.number(),
  command: z.string(),
  state: z.enum(['running', 'exited', 'stopped']),
  exitCode: z.number().optional(),
  /** The state in words. */
  status: z.string(),
  /** The last lines of its unread output. */
  tail: z.string(),
  ports: z.array(JobPort),
});
export type Job = z.infer<typeof Job>;

export const ToolOutput = z.object({
  /** What the model reads. */
  text: z.string(),
  /** A few words for people, such as "3 matches". */
  headline: z.string(),
  /** `ok` if left out. */
  outcome: Outcome.optional(),
  images: z.array(Image).optional(),
  change: FileChange.optional(),
  /** Set if the call was an edit, made by a file tool or by a command such as `sed -i`. */
  edited: z.boolean().optional(),
  exitCode: z.number().optional(),
  /** The folder to which the call has moved the shell. */
  cwd: z.string().optional(),
  /** The job that the call started or looked at. */
  job: Job.pick({ id: true, state: true, exitCode: true }).optional(),
  /** The plan as it now stands. */
  todos: z.array(Todo).optional(),
});
export type ToolOutput = z.infer<typeof ToolOutput>;

export const Access = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['read', 'write']), path: z.string() }),
  /** With `job`, the command is text that is typed into that job. */
  z.object({
    kind: z.literal('run'),
    command: z.string(),
    /** Paths that it asks to read although the sandbox hides them. */
    readable: z.array(z.string()).optional(),
    needs: z.enum(NEEDS).optional(),
    /** Paths that it asks to change although they are too large for undo to keep. */
    writable: z.array(z.string()).optional(),
    job: z.number().optional(),
  }),
  z.object({ kind: z.literal('host'), name: z.string(), port: z.number().optional() }),
  z.object({ kind: z.literal('tool'), name: z.string() }),
]);
export type Access = z.infer<typeof Access>;
