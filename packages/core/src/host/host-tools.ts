import { messageOf } from '../protocol/failure.ts';
import type { CommandOf, EventOf } from '../protocol/index.ts';

/** A zod schema, from any copy of zod 4.2 or later. */
export interface Schema<T = unknown> {
  parseAsync(value: unknown): Promise<T>;
  toJSONSchema(options: { io: 'input' }): object;
}

/** A tool that runs on the host's thread. What it returns goes to the model as text or JSON, and so does what it throws. */
export interface HostTool<Input = unknown> {
  name: string;
  description: string;
  input: Schema<Input>;
  /** It changes nothing, so it runs beside other such calls and in read-only mode. */
  readOnly?: boolean;
  run(input: Input, context: { signal: AbortSignal }): unknown;
}

export const defineTool = <Input>(tool: HostTool<Input>): HostTool<Input> => tool;

export function jsonSchemaOf(schema: Schema): Record<string, unknown> {
  const { $schema: _, ...plain } = JSON.parse(JSON.stringify(schema.toJSONSchema({ io: 'input' })));
  return plain;
}

export async function callHostTool(
  tool: HostTool,
  { callId, input }: EventOf<'host_call'>,
  signal: AbortSignal,
): Promise<CommandOf<'host_result'>> {
  try {
    const value = await tool.run(await tool.input.parseAsync(input), { signal });
    return { type: 'host_result', callId, text: typeof value === 'string' ? value : (JSON.stringify(value) ?? '') };
  } catch (error) {
    return { type: 'host_result', callId, text: messageOf(error), isError: true };
  }
}
