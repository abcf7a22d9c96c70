import * as z from 'zod';
import type { Settings } from '../config/settings.ts';
import type { Shell } from '../exec/shell/shell.ts';
import type { Sandbox } from '../exec/shell/supervisor.ts';
import type { Access, Call, EventOf, ToolKind, ToolOutput, ToolSchema } from '../protocol/index.ts';
import type { FileContext } from '../workspace/file-context.ts';

/** A call's arguments. */
export type Fields = Record<string, unknown>;

/** A call of this turn that has ended, with the facts of its result. */
export type EarlierCall = { call: Call } & Pick<EventOf<'tool_result'>, 'outcome' | 'edited' | 'exitCode' | 'job'>;

/** What sets a named subagent apart. It can only narrow what its parent may do. */
export interface Role {
  name: string;
  prompt: string;
  /** Undefined stands for its parent's. */
  model?: string;
  mayUse(tool: Tool): boolean;
}

export interface ToolContext extends FileContext {
  settings: Settings;
  /** Asks the policy about an access that shows only while the tool runs, such as a redirect's host. Throws if it is refused. */
  require(access: Access): Promise<void>;
  /** Loads and starts on first use. */
  shell(): Promise<Shell>;
  /** What the policy confines this call's command to. */
  sandbox?: Sandbox;
  callId: string;
  /** Runs a subagent for this call. */
  delegate(prompt: string, readOnly: boolean, role?: Role): Promise<ToolOutput>;
  earlierCalls: readonly EarlierCall[];
  signal: AbortSignal;
  /** Shows people the last lines of a call that is still running. */
  progress(tail: string): void;
}

/** A tool declares here all that the rest of Tarn needs to know of it. Nothing else goes by its name. */
export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  /** What other agents call it. These are understood, and never shown to the model. */
  otherNames?: string[];
  description: string;
  input: Input;
  /** Fields of `input` that are understood, and left out of the schema, where they would cost tokens. */
  unlisted?: string[];
  /** Rewrites arguments that follow another agent's schema. Throws if their meaning is in doubt. */
  translate?(given: Fields): Fields;
  /** Whether this model is told of the tool. One that is not can still call it. */
  suits?(model: string): boolean;
  /** The JSON Schema to offer, for a tool whose input is checked elsewhere. */
  parameters?: ToolSchema['parameters'];
  kind(input: z.output<Input>): ToolKind;
  /** Lakeview's words for a call, if those for its kind do not fit. */
  activity?: string;
  /** The command or path that stands for a call. */
  subject(input: z.output<Input>): string;
  /** The policy decides; a tool never asks. Calls that only read run together. */
  access(input: z.output<Input>, settings: Settings): Access[];
  /** Whether a call runs in order even though it only reads. */
  serial?(input: z.output<Input>): boolean;
  /** Whether a replay runs it again. One that reaches beyond the workspace gives its recorded result instead. */
  replayable: boolean;
  /** Which subagents get it. By default, all but the read-only ones. */
  subagents?: 'all' | 'none';
  /** Makes a call that succeeds end the turn, with this answer. Such a call runs after the others of its reply. */
  endsTurnWith?(input: z.output<Input>): string;
  /** The call of another tool that this one amounts to, and that runs in its place. `cwd` is the shell's folder. */
  amountsTo?(input: z.output<Input>, cwd: string): { tool: Tool; input: Fields } | undefined;
  /** For a tool that only passes calls on: the call that hooks see. */
  passesOn?(input: z.output<Input>): { tool: string; input: Fields };
  /** More names by which a `tool` rule can mean this call. */
  ruleNames?(input: z.output<Input>): string[];
  /** Whatever it throws goes to the model as an error. */
  run(input: z.output<Input>, context: ToolContext): Promise<ToolOutput>;
}

export const defineTool = <Input extends z.ZodObject>(tool: Tool<Input>): Tool<Input> => tool;

export const listedFields = ({ input, unlisted = [] }: Tool): string[] =>
  Object.keys(input.shape).filter((field) => !unlisted.includes(field));

export function schemaOf({ name, description, input, unlisted = [], parameters: given }: Tool): ToolSchema {
  if (given) return { name, description, parameters: given };
  const { $schema: _, ...parameters } = z.toJSONSchema(input, {
    io: 'input',
    // zod spells out the range of a safe integer, which costs tokens and says nothing.
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  for (const field of unlisted) delete parameters.properties?.[field];
  return { name, description, parameters };
}
