import { isUtf8 } from 'node:buffer';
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
  'systemPrompt',
  'appendSystemPrompt',
  'timeout',
  'mcpConfig',
] as const;
const FILE_LIMIT_MB = 500;

export interface Flags extends Pick<AgentOptions, (typeof PASSED)[number]> {
  model?: string[];
  tools?: string[];
  addDir?: string[];
  systemPromptFile?: string;
  appendSystemPromptFile?: string;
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
    systemPrompt: flags.systemPromptFile ? readProse(flags.systemPromptFile) : flags.systemPrompt,
    appendSystemPrompt: flags.appendSystemPromptFile
      ? readProse(flags.appendSystemPromptFile)
      : flags.appendSystemPrompt,
    onlyTools: flags.tools,
    addDirs: flags.addDir,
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
    if (bytes.includes(0) || !isUtf8(bytes)) throw new Error('it is not UTF-8 text; save it as UTF-8');
    return parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** A task or a prompt from a file, which may not be empty. */
export function readProse(path: string): string {
  const text = readNamed(path).replace(/\r\n?/g, '\n').trim();
  if (!text) throw new UsageError(`${path} is empty.`);
  return text;
}
