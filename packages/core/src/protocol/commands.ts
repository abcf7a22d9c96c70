import * as z from 'zod';
import { type FileChange, Image } from './content.ts';
import type { Entry, Event, Result } from './events.ts';
import type { Fault } from './failure.ts';
import { MODES, type Mode, type Profile } from './names.ts';
import { AgentOptions } from './options.ts';

const message = {
  text: z.string().regex(/\S/, 'the message is empty'),
  images: z.array(Image).optional(),
  /** Files, folders or images to send along. */
  attach: z.array(z.string()).optional(),
};

const firstCommands = z.discriminatedUnion('type', [
  z.object({ type: z.literal('open'), options: AgentOptions }),
  z.object({
    type: z.literal('prompt'),
    ...message,
    outputSchema: z.record(z.string(), z.unknown()).optional(),
    /** A name for this prompt, by which it alone can be interrupted. */
    tag: z.string().optional(),
    /** The answer is not checked against the schema, but sent in a `host_call` that has the tag as its name. */
    hostChecks: z.boolean().optional(),
  }),
  z.object({ type: z.literal('close') }),
]);

const otherCommands = () =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('steer'), ...message }),
    z.object({ type: z.literal('interrupt'), tag: z.string().optional() }),
    z.object({
      type: z.literal('approve'),
      callId: z.string(),
      allow: z.boolean(),
      always: z.boolean().optional(),
      reason: z.string().optional(),
    }),
    z.object({ type: z.literal('set_mode'), mode: z.enum(MODES) }),
    z.object({ type: z.literal('compact'), focus: z.string().optional() }),
    z.object({
      type: z.literal('undo'),
      redo: z.boolean().optional(),
      /** The id of a prompt: everything from there on is undone, and not just the last turn. */
      from: z.int().optional(),
      /** Also overwrites what the user has changed since: everywhere, or under these paths. */
      force: z.union([z.boolean(), z.array(z.string())]).optional(),
      preview: z.boolean().optional(),
    }),
    /** Takes the conversation back to just before the prompt with this id. */
    z.object({ type: z.literal('rewind'), to: z.int() }),
    z.object({ type: z.literal('diff') }),
    z.object({ type: z.literal('host_result'), callId: z.string(), text: z.string(), isError: z.boolean().optional() }),
    z.object({ type: z.literal('mcp') }),
    /** Sends no request for this long, as when another agent has met a rate limit, or none at all once a shared budget is `spent`. */
    z.object({ type: z.literal('hold'), ms: z.number(), spent: z.boolean().optional() }),
    /** Counts this much toward `maxCost`, as for a session that its host has closed and opened again. */
    z.object({ type: z.literal('charge'), usd: z.number() }),
    /** What this agent has changed since it opened. */
    z.object({ type: z.literal('patch') }),
    /** Runs a command in the sandbox, unseen by the model. In a copy, the tests can first be put back as they were. */
    z.object({
      type: z.literal('check'),
      command: z.string(),
      network: z.boolean().optional(),
      restoreTests: z.boolean().optional(),
      timeout: z.number().optional(),
    }),
    /** Applies another agent's patch as one turn, unless a file that it touches has changed. */
    z.object({
      type: z.literal('adopt'),
      task: z.string(),
      ref: z.string().optional(),
      /** That agent's session. */
      from: z.string().optional(),
      /** The fields of a `result` event. */
      result: z.custom<Omit<Result, 'sessionId'>>((value) => typeof Object(value).text === 'string'),
    }),
    z.object({
      type: z.literal('replay'),
      entries: z.array(z.custom<Entry>()),
      fromStep: z.int().positive().optional(),
      hint: z.string().optional(),
    }),
    z.object({ type: z.literal('sessions'), all: z.boolean().optional() }),
    z.object({ type: z.literal('rename'), title: z.string() }),
    z.object({ type: z.literal('run_command'), command: z.string() }),
    z.object({ type: z.literal('set_model'), provider: z.string().optional(), model: z.string().optional() }),
    z.object({ type: z.literal('info') }),
    z.object({ type: z.literal('models') }),
    z.object({ type: z.literal('entries') }),
    z.object({ type: z.literal('context') }),
    z.object({ type: z.literal('jobs'), stop: z.int().optional() }),
    z.object({ type: z.literal('complete_path'), query: z.string().max(300) }),
  ]);

/** Building a schema takes time, and a run without a UI sends only the first three. */
export const COMMANDS = { first: firstCommands, other: z.lazy(otherCommands) };
export const Command = z.lazy(() =>
  z.discriminatedUnion('type', [...firstCommands.options, ...otherCommands().options]),
);
export type Command = z.infer<typeof Command>;
export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;

export interface SessionInfo {
  sessionId: string;
  cwd: string;
  /** The journal's file. */
  path: string;
  /** The id of a resumed session's last entry, for a frontend that has read the journal by itself. */
  resumedAt?: number;
  branch?: string;
  provider: string;
  model: string;
  contextWindow?: number;
  mode: Mode;
  /** Set by `info`, which tries the sandbox. `problem` says why there is none. */
  sandbox?: { name?: string; problem?: string };
  profile: Profile;
  /** Each can be called as /NAME. */
  skills: { name: string; description: string; path: string }[];
  /** What the user should know about the configuration or the resumed session. */
  warnings: string[];
}

export interface ModelChoice {
  provider: string;
  model: string;
  /** Dollars per million tokens. */
  price?: { input: number; output: number };
}

export interface SessionSummary {
  sessionId: string;
  cwd: string;
  /** Its name, or else its first prompt. */
  title: string;
  time: number;
  attempt?: { group: string; number: number };
}

export interface Patch {
  /** For `git apply`. It is always valid UTF-8. */
  text: string;
  /** For `adopt`. */
  ref: string;
  /** The same for patches that differ only in blank lines and trailing blanks. */
  key: string;
  /** Changed, but not in `text`. `adopt` still applies the secret ones. */
  omitted: { path: string; reason: 'too large' | 'an ignored folder' | 'secret' }[];
  changesSource: boolean;
  /** Whether it takes lines out of tests that were there. */
  weakensTests: boolean;
}

export interface UndoReport {
  /** The prompt of the first turn that is reversed. */
  prompt: string;
  restored: (FileChange & { action: 'restore' | 'delete' | 'recreate' })[];
  /** Left alone, since someone else has changed them. */
  conflicts: string[];
  /** What cannot be put back, and why. */
  lost: { path: string; reason: string }[];
  remarks: string[];
}

/** What each command is answered with. */
export interface Answers {
  open: SessionInfo;
  prompt: Result;
  /** True once the message is part of the turn; false if the turn ended first. */
  steer: boolean;
  interrupt: undefined;
  approve: undefined;
  set_mode: undefined;
  /** False if there was nothing to compact. */
  compact: boolean;
  undo: UndoReport;
  rewind: undefined;
  /** What the agent's changes, less those undone, add up to. */
  diff: FileChange[];
  host_result: undefined;
  mcp: { name: string; state: string; tools: number }[];
  hold: undefined;
  charge: undefined;
  patch: Patch;
  check: { passed: boolean; output: string; restored: string[] };
  adopt: Result;
  replay: { steps: number; divergence?: { step: number; call: string; diff: string }; result?: Result };
  sessions: SessionSummary[];
  rename: undefined;
  /** False if it was interrupted. */
  run_command: boolean;
  set_model: SessionInfo;
  info: SessionInfo;
  models: ModelChoice[];
  /** What the journal holds so far. */
  entries: Entry[];
  /** The characters that each part of the next request takes. */
  context: Record<string, number>;
  jobs: { id: number; command: string; status: string; tail: string }[];
  complete_path: string[];
  close: undefined;
}

export interface HostMessage {
  id: number;
  command: Command;
}

export type CoreMessage =
  { events: Event[] } | { id: number; answer: Answers[keyof Answers] } | { id: number; error: string; fault?: Fault };
