import type { FileChange } from '../protocol/index.ts';
import type { SeenFiles } from './seen-files.ts';
import type { Workspace } from './workspace.ts';

/** What a file tool does to one file. Content is missing where there is no such file. */
export interface FileEdit {
  /** With its links resolved. */
  path: string;
  before?: Buffer;
  after?: Buffer;
  change: FileChange;
}

/** What one call needs in order to work on files. */
export interface FileContext {
  workspace: Workspace;
  seen: SeenFiles;
  /** Edits are worked out and not saved, as for the preview in a question. */
  dryRun?: boolean;
  /** Told of each edit, also in a dry run. */
  onEdit?(edit: FileEdit): void;
  /** Those of these absolute paths that a search must pass over. */
  concealedAmong?(paths: string[]): string[];
}
