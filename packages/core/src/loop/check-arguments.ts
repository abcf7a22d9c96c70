import type * as z from 'zod';
import { clip } from '../base/wording.ts';
import { unquoted } from '../tools/synonyms.ts';
import { type Fields, listedFields, type Tool } from '../tools/tool.ts';

/** Other agents ask the model to explain its call. That changes nothing in what the call does. */
const EXPLANATIONS = ['description', 'explanation', 'justification', 'instruction', 'reason'];

const KINDS: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

const accepts = ({ input }: Tool, name: string, value: unknown): boolean =>
  Object.hasOwn(input.shape, name) && input.shape[name].safeParse(value).success;

/** Models trained on strict schemas write null for what they leave out. A null stays only where it is a value. */
function withoutEmptyFields(given: Fields, tool: Tool): Fields {
  return Object.fromEntries(
    Object.entries(given).filter(([name, value]) => value !== null || accepts(tool, name, null)),
  );
}

function withoutNeedlessQuotes(given: Fields, tool: Tool): Fields {
  const entries = Object.entries(given).map(([name, value]) => {
    const isNeedless = !accepts(tool, name, value) && accepts(tool, name, unquoted(value));
    return [name, isNeedless ? unquoted(value) : value];
  });
  return Object.fromEntries(entries);
}

function complaint(issue: z.core.$ZodIssue): string {
  const unit = 'origin' in issue && { string: ' characters', array: ' items' }[String(issue.origin)];
  const sent = `, not ${clip(JSON.stringify(issue.input) ?? '', 60)}`;
  if (issue.code === 'unrecognized_keys') return `has no ${issue.keys.join(' or ')}`;
  if (issue.input === undefined) return 'is missing';
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? issue.expected}${sent}`;
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}${sent}`;
  if (issue.code === 'too_big') return `must be at most ${issue.maximum}${unit || ''}`;
  if (issue.code !== 'too_small') return `is wrong: ${issue.message}`;
  if (issue.input === '') return 'must not be empty';
  return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}${unit || ''}`;
}

function describe(issue: z.core.$ZodIssue): string {
  const place = issue.path.map((key, depth) =>
    typeof key === 'number' ? `[${key}]` : `${depth ? '.' : ''}${String(key)}`,
  );
  return `${place.join('') || 'The input'} ${complaint(issue)}.`;
}

/** A call's arguments as its tool takes them. Throws, in words for the model, if they do not fit. */
export function checkArguments(tool: Tool, given: Fields): Fields {
  // Whoever gave the tool its JSON Schema checks the input too.
  if (tool.parameters) return given;
  const filled = withoutEmptyFields(given, tool);
  const fields = tool.translate?.(filled) ?? filled;
  const usage = `${tool.name} takes: ${listedFields(tool).join(', ')}.`;
  // Ignoring an argument would do something other than what was asked.
  const unknown = Object.keys(fields).filter(
    (name) => !Object.hasOwn(tool.input.shape, name) && !EXPLANATIONS.includes(name),
  );
  if (unknown.length) throw new Error(`${tool.name} has no ${unknown.join(' or ')}. ${usage}`);
  const parsed = tool.input.safeParse(withoutNeedlessQuotes(fields, tool), { reportInput: true });
  if (parsed.success) return parsed.data;
  throw new Error(`${parsed.error.issues.slice(0, 5).map(describe).join(' ')} ${usage}`);
}
