import type { AgentOptions } from '@tarn/core';
import type { Output } from './reporter.ts';

type Passed =
  | 'provider'
  | 'model'
  | 'baseUrl'
  | 'apiKey'
  | 'configFile'
  | 'maxSteps'
  | 'maxCost'
  | 'profile'
  | 'mode'
  | 'allow'
  | 'deny'
  | 'fork'
  | 'toolFormat';

export interface Flags extends Pick<AgentOptions, Passed> {
  workingDir?: string;
  continue?: true;
  resume?: string | true;
  stdin?: true;
  mouse: boolean;
  output: Output;
}

export function agentOptions(flags: Flags): AgentOptions {
  const {
    provider,
    model,
    baseUrl,
    apiKey,
    configFile,
    maxSteps,
    maxCost,
    profile,
    mode,
    allow,
    deny,
    fork,
    toolFormat,
  } = flags;
  const place = { launchDir: process.cwd(), cwd: flags.workingDir, resume: flags.continue ?? flags.resume };
  return {
    provider,
    model,
    baseUrl,
    apiKey,
    configFile,
    maxSteps,
    maxCost,
    profile,
    mode,
    allow,
    deny,
    fork,
    toolFormat,
    ...place,
  };
}
