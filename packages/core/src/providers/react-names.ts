// Helps a model that has written something other than a tool's name after "Action:".
import * as z from 'zod';
import type { ToolSchema } from '../protocol/index.ts';

const JsonObject = z.record(z.string(), z.unknown());
const Parameters = z.object({ properties: JsonObject.catch({}), required: z.array(z.string()).catch([]) });

export const namesOf = (tools: ToolSchema[]): string => tools.map(({ name }) => name).join(', ');

export const requiredParameters = (tool: ToolSchema): string[] => Parameters.parse(tool.parameters).required;

function keysOf(input: string): string[] {
  try {
    return Object.keys(JsonObject.parse(JSON.parse(input)));
  } catch {
    return [];
  }
}

function takes(tool: ToolSchema, keys: string[]): boolean {
  const { properties, required } = Parameters.parse(tool.parameters);
  return keys.every((key) => Object.hasOwn(properties, key)) && required.every((key) => keys.includes(key));
}

/** Names the tool if the input fits only one. It is a suggestion: nothing runs until the model writes the name. */
export function adviceOnName(input: string, tools: ToolSchema[]): string {
  const keys = keysOf(input);
  const [tool, another] = keys.length ? tools.filter((each) => takes(each, keys)) : [];
  if (!tool || another) return `An Action must be just a tool's name, one of: ${namesOf(tools)}.`;
  return `An Action must be just a tool's name. The tool that takes this input is ${tool.name}, so write "Action: ${tool.name}".`;
}
