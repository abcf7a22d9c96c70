import { readFileSync, statSync } from 'node:fs';
import { type AgentOptions, messageOf, UsageError } from '@tarn/core';
import type { Output } from './reporter.ts';

const PASSED = [
  'provider',
  'baseUrl',
  'apiKey',
  'configFile',
  'maxSteps',
  'maxCost',
  'profile',
  'mode',
  'effort',
  'allow',
  'deny',
  'fork',
  'toolFormat',
  'trajectoryFile',
  'patchPath',
  'mustPatch',
] as const;
const FILE_LIMIT_MB = 500;

export interface Flags extends Pick<AgentOptions, (typeof PASSED)[number]> {
  model?: string[];
  workingDir?: string;
  continue?: true;
  resume?: string | true;
  stdin?: true;
  mouse: boolean;
  output: Output;
  outputSchema?: string;
}

export interface RunFlags extends Flags {
  file?: string;
  attempts?: number;
  verify?: string;
  concurrency?: number;
  votes?: number;
}

export function agentOptions(flags: Flags): AgentOptions {
  const passed = Object.fromEntries(PASSED.map((name) => [name, flags[name]]));
  return {
    ...passed,
    model: flags.model?.at(-1),
    launchDir: process.cwd(),
    cwd: flags.workingDir,
    resume: flags.continue ?? flags.resume,
  };
}

/** A file that the command line names. */
export function readNamed<T = string>(path: string, parse: (text: string) => T = (text) => text as T): T {
  try {
    if (statSync(path).size > FILE_LIMIT_MB * 2 ** 20) throw new Error(`it is over the limit of ${FILE_LIMIT_MB} MB`);
    const bytes = readFileSync(path);
    if (bytes.includes(0)) throw new Error('it is not UTF-8 text; save it as UTF-8');
    return parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}
