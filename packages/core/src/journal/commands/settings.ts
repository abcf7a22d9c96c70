// Commands that change how the session goes on. Each takes its value as an argument, or else offers a list.

import { PROVIDERS } from '../../config/services.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { CommandOf, ModelChoice } from '../../protocol/index.ts';
import { EFFORTS, MODES } from '../../protocol/names.ts';
import { MODE_SUMMARIES } from '../describe.ts';
import type { Choice, Frontend } from './frontend.ts';

type ModelName = Omit<CommandOf<'set_model'>, 'type'>;

/** Offers the list in place of what was typed, which is nothing or names no option. */
function chooseInstead<Value>(frontend: Frontend, typed: string, choice: Choice<Value>): Promise<Value | undefined> {
  const detail = typed ? `There is no ${choice.title.toLowerCase()} "${typed}".` : undefined;
  return frontend.choose({ ...choice, detail });
}

export async function mode(frontend: Frontend, typed: string): Promise<void> {
  const options = MODES.map((name) => ({ label: name, hint: MODE_SUMMARIES[name], value: name }));
  const named = MODES.find((name) => name === typed.toLowerCase());
  const chosen = named ?? (await chooseInstead(frontend, typed, { title: 'Mode', options }));
  if (!chosen) return;
  await frontend.send({ type: 'set_mode', mode: chosen });
  frontend.say(`Now in ${chosen} mode.`);
}

export async function effort(frontend: Frontend, typed: string): Promise<void> {
  const before = await frontend.send({ type: 'info' });
  if (!before.efforts.length) throw new UsageError(`${before.model} has no levels of effort to choose from.`);
  const options = before.efforts.map((level) => ({
    label: level,
    hint: level === before.effort ? 'in use' : undefined,
    value: level,
  }));
  // The core fits a level that this model lacks to the nearest that it has.
  const named = EFFORTS.find((level) => level === typed.toLowerCase());
  const chosen = named ?? (await chooseInstead(frontend, typed, { title: 'Effort', options }));
  if (!chosen) return;
  const after = await frontend.send({ type: 'set_effort', effort: chosen });
  frontend.say(`Now using ${after.model} with ${after.effort} effort.`);
}

/** The text is PROVIDER MODEL, or either one alone. */
function parseModelName(text: string, known: ModelChoice[]): ModelName {
  const [first = '', second] = text.split(/\s+/);
  const isProvider = Object.hasOwn(PROVIDERS, first) || known.some(({ provider }) => provider === first);
  if (second || isProvider) return { provider: first, model: second };
  return { provider: known.find((choice) => choice.model === first)?.provider, model: first };
}

function chooseModel(frontend: Frontend, known: ModelChoice[]): Promise<ModelName | undefined> {
  return frontend.choose<ModelName>({
    title: 'Model',
    detail: 'Prices are for a million tokens. For one that is not listed, use /model PROVIDER MODEL.',
    options: known.map(({ provider, model, price }) => ({
      label: model,
      hint: price ? `${provider} · $${price.input} in, $${price.output} out` : provider,
      value: { provider, model },
    })),
    search: true,
    other: (text) => ({ label: `Use ${text}`, value: parseModelName(text, known) }),
  });
}

export async function model(frontend: Frontend, typed: string): Promise<void> {
  const known = await frontend.send({ type: 'models' });
  const chosen = typed ? parseModelName(typed, known) : await chooseModel(frontend, known);
  if (!chosen) return;
  const info = await frontend.send({ type: 'set_model', ...chosen });
  frontend.say(`Now using ${info.model} on ${info.provider}.`);
}
