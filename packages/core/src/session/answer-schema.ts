import { messageOf, UsageError } from '../protocol/failure.ts';

/** Says what is wrong with a value, if anything is. */
type Check = (value: unknown, signal: AbortSignal) => Promise<string | undefined>;

export async function checkAgainst(schema: Record<string, unknown>): Promise<Check> {
  const [{ Ajv }, { Ajv2020 }, formats] = await Promise.all([
    import('ajv'),
    import('ajv/dist/2020.js'),
    import('ajv-formats/dist/formats.js'),
  ]);
  const { $schema, ...plain } = schema;
  const Draft = /draft-0/.test(String($schema)) ? Ajv : Ajv2020;
  const ajv = new Draft({ strict: false, allErrors: true, logger: false, formats: formats.fullFormats });
  try {
    const validate = ajv.compile(plain);
    return async (value) =>
      validate(value) ? undefined : ajv.errorsText(validate.errors?.slice(0, 20), { dataVar: 'answer' });
  } catch (error) {
    throw new UsageError(`The output schema cannot be used: ${messageOf(error)}`);
  }
}

/** A JSON Schema that a turn's answer must match. It is asked for in words, so it works with every model and keeps the prefix. */
export class AnswerSchema {
  readonly instruction: string;
  /** The last answer. */
  output: unknown;
  readonly #check: Check;

  constructor({ $schema: _, ...schema }: Record<string, unknown>, check: Check) {
    this.#check = check;
    this.instruction = `Give your final answer as one JSON value and nothing else. It must match this JSON Schema:\n${JSON.stringify(schema)}`;
  }

  async objection(answer: string, signal: AbortSignal): Promise<string | undefined> {
    try {
      this.output = JSON.parse(/```(?:json)?\s*\n(.*)\n\s*```\s*$/s.exec(answer)?.[1] ?? answer);
    } catch (error) {
      return `The answer is not JSON (${messageOf(error)}). ${this.instruction}`;
    }
    const fault = await this.#check(this.output, signal);
    return fault && `The answer does not match the schema:\n${fault}`;
  }
}
