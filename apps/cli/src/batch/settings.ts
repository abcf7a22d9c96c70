// Keeps a batch's folder to one set of settings, so that its rows can be added up.

import { isDeepStrictEqual } from 'node:util';
import { oneLine, UsageError } from '@tarn/core';
import { type Batch, type BatchSettings, isFinal, modelsOf, NamedValues } from '@tarn/core/batches';
import type { Controls } from './job.ts';

/** The values as they will be once they have been stored and read again. */
export const asStored = (values: object): NamedValues => NamedValues.parse(JSON.parse(JSON.stringify(values)));

export const flagNameOf = (option: string): string => `--${option.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

export function flagsOf({ onlyTools, ...others }: Controls): NamedValues {
  const given = Object.entries({ ...others, tools: onlyTools });
  return asStored(Object.fromEntries(given.map(([option, value]) => [flagNameOf(option), value])));
}

const show = (value: unknown) => (value === undefined ? 'not set' : oneLine(JSON.stringify(value), 60));

/** A line for each value that is not the same in both. */
export function differences(recorded: NamedValues, now: NamedValues): string[] {
  return Object.keys({ ...recorded, ...now })
    .filter((name) => !isDeepStrictEqual(recorded[name], now[name]))
    .map((name) => `${name} was ${show(recorded[name])} and is now ${show(now[name])}`);
}

/** Why a run with these settings cannot join those that the folder holds. Undefined if it can. */
export function whyNotTheSame(recorded: NamedValues | undefined, now: NamedValues | undefined): string | undefined {
  const found = recorded && now ? differences(recorded, now) : [];
  return found.length ? `The settings are not those of the batch's earlier runs: ${found.join('; ')}.` : undefined;
}

const nameOf = (model: string) => (model ? `"${model}"` : 'the default');

/** The model's settings are missing on one side if a queue's workers decide them. */
function differencesOfModel(recorded: BatchSettings, wanted: BatchSettings['models'][number]): string[] {
  const known = recorded.models.find(({ model }) => model === wanted.model);
  if (!known) {
    const names = recorded.models.map(({ model }) => nameOf(model)).join(' and ');
    return [`--model was ${names} and is now ${nameOf(wanted.model)}`];
  }
  return known.settings && wanted.settings ? differences(known.settings, wanted.settings) : [];
}

/** Version 0.1.0 recorded no settings, but its rows do say which model was the default. */
function differenceOfDefaultModel({ rows }: Batch, wanted: BatchSettings): string[] {
  const before = rows.find((row) => row.model === '' && isFinal(row))?.modelName;
  const now = wanted.models.find(({ model }) => model === '')?.settings?.model;
  return before && now ? differences({ model: before }, { model: now }) : [];
}

function refuseIfAny(folder: string, found: string[]): void {
  if (!found.length) return;
  const lines = [...new Set(found)].map((line) => `  ${line}\n`).join('');
  throw new UsageError(
    `${folder} holds results that were made with other settings:\n${lines}Give the same settings again, or another --out. With --baseline ${folder}, the table then compares the two.`,
  );
}

/** The settings that the folder is to record. Throws if it holds results that were made with others. */
export function settingsToRecord(folder: string, stored: Batch, wanted: BatchSettings): BatchSettings {
  // A batch that got nowhere, as with a wrong model's name, binds nothing.
  if (!stored.rows.some(isFinal)) return wanted;
  const recorded = stored.settings;
  if (recorded) {
    const ofModels = wanted.models.flatMap((model) => differencesOfModel(recorded, model));
    refuseIfAny(folder, [...differences(recorded.flags, wanted.flags), ...ofModels]);
    return recorded;
  }
  refuseIfAny(folder, differenceOfDefaultModel(stored, wanted));
  const earlier = modelsOf(stored).filter((model) => !wanted.models.some((each) => each.model === model));
  return { ...wanted, models: [...earlier.map((model) => ({ model })), ...wanted.models] };
}
