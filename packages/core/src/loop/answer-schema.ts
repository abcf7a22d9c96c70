import * as z from 'zod';
import { messageOf, UsageError } from '../protocol/failure.ts';

/** A JSON Schema that a turn's answer must match. It is asked for in words, so it works with every model and keeps the prefix. */
export class AnswerSchema {
  readonly instruction: string;
  /** The last answer that matched. */
  output: unknown;
  readonly #schema: z.ZodType;

  constructor(schema: Record<string, unknown>) {
    try {
      this.#schema = z.fromJSONSchema(schema);
    } catch (error) {
      throw new UsageError(`The output schema cannot be used: ${messageOf(error)}`);
    }
    this.instruction = `Give your final answer as one JSON value and nothing else. It must match this JSON Schema:\n${JSON.stringify(schema)}`;
  }

  objection(answer: string): string | undefined {
    try {
      const value: unknown = JSON.parse(/```(?:json)?\s*\n(.*)\n\s*```\s*$/s.exec(answer)?.[1] ?? answer);
      const { error } = this.#schema.safeParse(value);
      if (error) return `The answer does not match the schema:\n${z.prettifyError(error)}`;
      this.output = value;
      return undefined;
    } catch (error) {
      return `The answer is not JSON (${messageOf(error)}). ${this.instruction}`;
    }
  }
}
