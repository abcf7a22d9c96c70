// Toolchains keep log-ins and passwords beside their downloads.
import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { mayHoldSecrets, suggestsSettings } from '../../workspace/secrets/files.ts';
import { isBuildSetting, isCredential, isHiddenByName } from '../../workspace/secrets/names.ts';
import { entriesOf } from './toolchains.ts';

/** A folder with more entries than this holds programs or downloads. */
const CROWDED = 60;
const SCRIPT_OR_SETTINGS = /\.(gradle|kts|sbt|xml|properties)$/;
/** What tools log can hold the variables and arguments of the user's own runs. */
const LOGS = /^(daemon|_?logs)$/;

export interface InToolchain {
  /** Files that only hold a log-in, and that a build can do without. */
  credentials: string[];
  /** Files that a build may read, and that may have a password in them. */
  settings: string[];
  logFolders: string[];
}

function kindOf(path: string): 'folder' | 'file' | undefined {
  try {
    return statSync(path).isDirectory() ? 'folder' : 'file';
  } catch {
    return undefined;
  }
}

const isSettings = (name: string) => isBuildSetting(name) || suggestsSettings(name) || SCRIPT_OR_SETTINGS.test(name);

/** Looks two levels deep, which is where tools keep such files. */
export function lookIntoToolchain(top: string, home: string): InToolchain {
  const found: InToolchain = { credentials: [], settings: [], logFolders: [] };
  const noteFile = (path: string) => {
    if (isHiddenByName(path) || isCredential(path, home)) found.credentials.push(path);
    else if (mayHoldSecrets(basename(path)) || isSettings(basename(path))) found.settings.push(path);
  };
  if (kindOf(top) === 'file') noteFile(top);

  const names = entriesOf(top);
  const isCrowded = names.length > CROWDED;
  for (const name of isCrowded ? names.filter(isSettings) : names) {
    const path = join(top, name);
    const kind = kindOf(path);
    if (kind === 'file') noteFile(path);
    if (kind !== 'folder' || name === '.git') continue;
    if (LOGS.test(name)) found.logFolders.push(path);
    else {
      const deeper = entriesOf(path).filter((each) => isSettings(each) || isHiddenByName(join(path, each), each));
      for (const each of deeper.slice(0, CROWDED)) if (kindOf(join(path, each)) === 'file') noteFile(join(path, each));
    }
  }
  return found;
}
