import * as z from 'zod';
import type { Settings } from '../config/settings.ts';
import type { Shell } from '../exec/shell/shell.ts';
import type { Sandbox } from '../exec/shell/supervisor.ts';
import type { Access, ToolOutput, ToolSchema } from '../protocol/index.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** What the tools of one turn share. */
export interface TurnMemory {
  /** Files have changed since a command last succeeded. */
  unverified?: boolean;
  askedToVerify?: boolean;
  /** An earlier call of the same reply has failed, which the model has yet to see. */
  failedBeside?: boolean;
  /** Set when the model has declared the task done. */
  summary?: string;
  thoughts?: { count: number; branches: Set<string> };
}

export interface ToolContext {
  workspace: Workspace;
  settings: Settings;
  /** Asks the policy about an access that shows only while the tool runs, such as a redirect's host. Throws if it is refused. */
  require(access: Access): Promise<void>;
  /** Loads and starts on first use. */
  shell(): Promise<Shell>;
  /** What the policy confines this call's command to. */
  sandbox?: Sandbox;
  callId: string;
  /** Runs a subagent for this call. */
  delegate(prompt: string, readOnly: boolean): Promise<ToolOutput>;
  memory: TurnMemory;
  signal: AbortSignal;
  /** Shows people the last lines of a call that is still running. */
  progress(tail: string): void;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** The JSON Schema to offer, for a tool whose input is checked elsewhere. */
  parameters?: ToolSchema['parameters'];
  /** The command or path that stands for a call. */
  subject(input: z.output<Input>): string;
  /** The policy decides; a tool never asks. Calls that only read run together. */
  access(input: z.output<Input>, settings: Settings): Access[];
  /** Runs in order even though it only reads. */
  serial?: boolean | ((input: Record<string, unknown>) => boolean);
  /** Whatever it throws goes to the model as an error. */
  run(input: z.output<Input>, context: ToolContext): Promise<ToolOutput>;
}

export const defineTool = <Input extends z.ZodObject>(tool: Tool<Input>): Tool<Input> => tool;

export function schemaOf({ name, description, input, parameters: given }: Tool): ToolSchema {
  if (given) return { name, description, parameters: given };
  const { $schema: _, ...parameters } = z.toJSONSchema(input, {
    io: 'input',
    // zod spells out the range of a safe integer, which costs tokens and says nothing.
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return { name, description, parameters };
}
