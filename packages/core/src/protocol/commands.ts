import * as z from 'zod';
import type {
  CheckReport,
  Divergence,
  ModelChoice,
  Patch,
  SessionInfo,
  SessionSummary,
  UndoReport,
} from './answers.ts';
import type { FileChange, Job } from './content.ts';
import type { Entry, Result } from './events.ts';
import { Image } from './inputs.ts';
import { EFFORTS, LONGEST_TURN_SECONDS, MODES } from './names.ts';
import { AgentOptions } from './options.ts';

/** Names the type of an answer. Only the compiler uses it. */
const answeredWith = <Answer>() => undefined as Answer;

const noFields = () => ({});

const messageFields = () => ({
  text: z.string().regex(/\S/, 'the message is empty'),
  images: z.array(Image).optional(),
  /** Files, folders or images to send along. */
  attach: z.array(z.string()).optional(),
});

/** Which changes a command is about. With neither, all that the session has made. */
const scopeFields = () => ({
  /** Only those of a turn: the id of its prompt, or the last that changed a file. */
  turn: z.union([z.int(), z.literal('last')]).optional(),
  /** How the workspace differs from the last commit, whoever changed it. */
  uncommitted: z.boolean().optional(),
});

/** Further ways to choose the changes that are shown or taken back. */
const checkpointFields = () => ({
  /** Only those of the checkpoint with this id, even if they have been undone. */
  checkpoint: z.int().optional(),
  /** Also those made while a job ran, which may be the user's. To find the latest, `diff` waits for the turn to end. */
  unsure: z.boolean().optional(),
});

/** Every command, with its fields and its answer. Building a schema takes time, so each is built when it is first used. */
const COMMANDS = {
  open: {
    fields: () => ({ options: AgentOptions }),
    answer: answeredWith<SessionInfo>(),
  },
  prompt: {
    fields: () => ({
      ...messageFields(),
      outputSchema: z.record(z.string(), z.unknown()).optional(),
      /** A name for this prompt, by which it alone can be interrupted. */
      tag: z.string().optional(),
      /** The answer is not checked against the schema, but sent in a `host_call` that has the tag as its name. */
      hostChecks: z.boolean().optional(),
    }),
    answer: answeredWith<Result>(),
  },
  /** Runs a turn as several attempts, each in a copy of the project, and applies the best. */
  attempts: {
    fields: () => ({
      task: z.string().regex(/\S/, 'the task is empty'),
      attempts: z.int().positive(),
      /** A command that a right attempt passes. */
      verify: z.string().optional(),
      /** The seconds that each run of it may take. Default: 600. */
      checkTimeout: z.number().positive().max(LONGEST_TURN_SECONDS).optional(),
      /** How many run together. Default: 8. */
      concurrency: z.int().positive().optional(),
      /** Taken in turn. Each is MODEL or PROVIDER:MODEL. Default: the session's. */
      models: z.array(z.string()).optional(),
      /** How many selectors may vote. Default: 1. */
      votes: z.int().positive().optional(),
      /** As for `prompt`. */
      tag: z.string().optional(),
    }),
    answer: answeredWith<Result>(),
  },
  /** Says that a prompt is likely to come, as when the user types, so that the core can get ready. It may be repeated. */
  prepare: {
    fields: noFields,
    answer: answeredWith<undefined>(),
  },
  /** Adds a message to the running turn. True once it is part of the turn; false if the turn ended first. */
  steer: {
    fields: messageFields,
    answer: answeredWith<boolean>(),
  },
  interrupt: {
    fields: () => ({ tag: z.string().optional() }),
    answer: answeredWith<undefined>(),
  },
  approve: {
    fields: () => ({
      callId: z.string(),
      allow: z.boolean(),
      always: z.boolean().optional(),
      reason: z.string().optional(),
    }),
    answer: answeredWith<undefined>(),
  },
  host_result: {
    fields: () => ({ callId: z.string(), text: z.string(), isError: z.boolean().optional() }),
    answer: answeredWith<undefined>(),
  },
  /** Runs a command of the user's own, and shows the model how it went. False if it was interrupted. */
  run_command: {
    fields: () => ({ command: z.string() }),
    answer: answeredWith<boolean>(),
  },
  close: {
    fields: noFields,
    answer: answeredWith<undefined>(),
  },

  set_mode: {
    fields: () => ({ mode: z.enum(MODES) }),
    answer: answeredWith<undefined>(),
  },
  /** Takes effect at the next step. */
  set_model: {
    fields: () => ({ provider: z.string().optional(), model: z.string().optional() }),
    answer: answeredWith<SessionInfo>(),
  },
  /** Takes effect at the next step. */
  set_effort: {
    fields: () => ({ effort: z.enum(EFFORTS) }),
    answer: answeredWith<SessionInfo>(),
  },
  rename: {
    fields: () => ({ title: z.string() }),
    answer: answeredWith<undefined>(),
  },
  /** False if there was nothing to compact. */
  compact: {
    fields: () => ({ focus: z.string().optional() }),
    answer: answeredWith<boolean>(),
  },
  undo: {
    fields: () => ({
      redo: z.boolean().optional(),
      /** The id of a prompt: everything from there on is undone, and not just the last turn. */
      from: z.int().optional(),
      /** Only these files and folders, of the last turn that changed any of them. */
      paths: z.array(z.string()).optional(),
      /** Also overwrites what the user has changed since: everywhere, or under these paths. */
      force: z.union([z.boolean(), z.array(z.string())]).optional(),
      preview: z.boolean().optional(),
    }),
    answer: answeredWith<UndoReport>(),
  },
  /** Takes back the change to a file, and tells the model. It counts as a turn, so `undo` takes it back in its turn. */
  revert: {
    fields: () => ({
      ...scopeFields(),
      ...checkpointFields(),
      path: z.string(),
      /** Only this hunk, with its header, as `diff` gave it. */
      hunk: z.string().optional(),
    }),
    answer: answeredWith<undefined>(),
  },
  /** Has a read-only subagent look for faults in the changes. It runs as a call. Gives its report, if it finished. */
  review: {
    fields: () => ({ ...scopeFields(), focus: z.string().optional() }),
    answer: answeredWith<string | undefined>(),
  },
  /** Takes the conversation back to just before the prompt with this id. */
  rewind: {
    fields: () => ({ to: z.int() }),
    answer: answeredWith<undefined>(),
  },

  info: {
    fields: noFields,
    answer: answeredWith<SessionInfo>(),
  },
  models: {
    fields: noFields,
    answer: answeredWith<ModelChoice[]>(),
  },
  /** What the journal holds so far. */
  entries: {
    fields: noFields,
    answer: answeredWith<Entry[]>(),
  },
  /** The characters that each part of the next request takes. */
  context: {
    fields: noFields,
    answer: answeredWith<Record<string, number>>(),
  },
  /** What the agent's changes, less those undone, add up to. Past 1,000 files, `diff` is left empty. */
  diff: {
    fields: () => ({
      /** Only those of this call. */
      callId: z.string().optional(),
      ...scopeFields(),
      ...checkpointFields(),
      /** Only these files. */
      paths: z.array(z.string()).optional(),
      /** The files that git ignores, in place of the others. */
      ignored: z.boolean().optional(),
      /** False gives the list at once, with no diffs and no counts. */
      lines: z.boolean().optional(),
      /** No diff is cut at 100,000 characters. */
      whole: z.boolean().optional(),
    }),
    answer: answeredWith<FileChange[]>(),
  },
  jobs: {
    fields: () => ({
      /** The id of a job to stop first. */
      stop: z.int().optional(),
    }),
    answer: answeredWith<Job[]>(),
  },
  mcp: {
    fields: noFields,
    answer: answeredWith<{ name: string; state: string; tools: number }[]>(),
  },
  sessions: {
    fields: () => ({ all: z.boolean().optional() }),
    answer: answeredWith<SessionSummary[]>(),
  },
  complete_path: {
    fields: () => ({ query: z.string().max(300) }),
    answer: answeredWith<string[]>(),
  },

  /** Sends no request for this long, as when another agent has met a rate limit, or none at all once a shared budget is `spent`. */
  hold: {
    fields: () => ({ ms: z.number(), spent: z.boolean().optional() }),
    answer: answeredWith<undefined>(),
  },
  /** Counts this much toward `maxCost`, as for a session that its host has closed and opened again. */
  charge: {
    fields: () => ({ usd: z.number() }),
    answer: answeredWith<undefined>(),
  },
  /** What this agent has changed since it opened. */
  patch: {
    fields: noFields,
    answer: answeredWith<Patch>(),
  },
  /** Runs a command in the sandbox, unseen by the model. In a copy, the tests can first be put back as they were. */
  check: {
    fields: () => ({
      command: z.string(),
      network: z.boolean().optional(),
      restoreTests: z.boolean().optional(),
      /** Then these paths become what they are in that folder, which undo does not take back. */
      overlay: z.object({ folder: z.string(), paths: z.array(z.string()) }).optional(),
      timeout: z.number().optional(),
    }),
    answer: answeredWith<CheckReport>(),
  },
  /** Applies another agent's patch as one turn, unless a file that it touches has changed. */
  adopt: {
    fields: () => ({
      task: z.string(),
      ref: z.string().optional(),
      /** That agent's session. */
      from: z.string().optional(),
      /** The fields of a `result` event. */
      result: z.custom<Omit<Result, 'sessionId'>>((value) => typeof Object(value).text === 'string'),
    }),
    answer: answeredWith<Result>(),
  },
  replay: {
    fields: () => ({
      entries: z.array(z.custom<Entry>()),
      fromStep: z.int().positive().optional(),
      hint: z.string().optional(),
    }),
    answer: answeredWith<{ steps: number; divergence?: Divergence; result?: Result }>(),
  },
};

type Table = typeof COMMANDS;
export type CommandType = keyof Table;
type SchemaOf<Type extends CommandType> = z.ZodObject<{ type: z.ZodLiteral<Type> } & ReturnType<Table[Type]['fields']>>;

export type Command = { [Type in CommandType]: z.infer<SchemaOf<Type>> }[CommandType];
export type CommandOf<Type extends CommandType> = Extract<Command, { type: Type }>;
export type Answers = { [Type in CommandType]: Table[Type]['answer'] };

const schemas = new Map<CommandType, z.ZodObject>();

function schemaOf(type: CommandType): z.ZodObject {
  const schema = schemas.get(type) ?? z.object({ type: z.literal(type), ...COMMANDS[type].fields() });
  schemas.set(type, schema);
  return schema;
}

/** The schema of any command. */
export const Command = z.lazy(() => {
  const all = Object.keys(COMMANDS).map((type) => schemaOf(type as CommandType));
  return z.discriminatedUnion('type', all as [z.ZodObject]) as z.ZodType as z.ZodType<Command>;
});

/** Checks a command as `Command` does, but builds no schema that it does not need. */
export function parseCommand(value: unknown): z.ZodSafeParseResult<Command> {
  const { type } = Object(value);
  const schema = Object.hasOwn(COMMANDS, type) ? (schemaOf(type) as z.ZodType as z.ZodType<Command>) : Command;
  // Compiling a schema pays off for a journal's thousands of lines, but not for a few commands.
  return schema.safeParse(value, { jitless: true });
}
