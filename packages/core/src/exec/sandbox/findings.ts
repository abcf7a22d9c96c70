// What in a folder the sandbox may have to hide or protect, as far as names tell.
import { dirname } from 'node:path';
import type { Repository } from '../../base/git.ts';
import { mayHoldSecrets, suggestsSettings } from '../../workspace/secrets/files.ts';
import { isHiddenByName } from '../../workspace/secrets/names.ts';

export interface Survey {
  secretByName: string[];
  /** Untracked files that may be secret by their content, nearest first. */
  candidates: string[];
  /** What a rule forbids reading, and writing. */
  unreadable: string[];
  unwritable: string[];
  repositories: Repository[];
}

/** Why an entry matters: it belongs in that list of a survey. */
export type Finding = keyof Survey;

/** Gives the test for the paths that the user's rules forbid reading or writing. */
export type DeniedPaths = (kind: 'read' | 'write') => (path: string) => boolean;

export interface SurveyedEntry {
  path: string;
  name: string;
  isFolder: boolean;
  /** Whether it lies directly in the folder that is surveyed. */
  isAtTop: boolean;
  /** Which files of its folder are worth reading. In a crowded one, only those that are named as settings stand out. */
  worthReading: 'all' | 'settings' | 'none';
}

/** No file has this name, so only a rule that covers every name can match it. */
const ANY_NAME = '\0\0';

function mayBeSecretByContent({ name, worthReading }: SurveyedEntry): boolean {
  if (worthReading === 'none' || (worthReading === 'settings' && !suggestsSettings(name))) return false;
  return mayHoldSecrets(name);
}

/** Gives the function that judges an entry by the rules as they are now. */
export function findingsUnder(denied: DeniedPaths): (entry: SurveyedEntry) => Finding[] {
  const deniesReading = denied('read');
  const deniesWriting = denied('write');
  // A rule such as `write(generated/**)` names no folder, but only a read-only folder keeps new files out.
  const deniesAllIn = (folder: string) => deniesWriting(`${folder}/${ANY_NAME}`);
  return (entry) => {
    const { path, name, isFolder, isAtTop } = entry;
    const findings: Finding[] = [];
    if (name === '.git') findings.push('repositories');
    if (deniesReading(path) && !deniesReading(dirname(path))) findings.push('unreadable');
    const isUnwritable = isFolder ? deniesAllIn(path) : deniesWriting(path);
    if (isUnwritable && (isAtTop || !deniesAllIn(dirname(path)))) findings.push('unwritable');
    if (isFolder) return findings;
    if (isHiddenByName(path, name)) findings.push('secretByName');
    else if (mayBeSecretByContent(entry)) findings.push('candidates');
    return findings;
  };
}
