import type { SeenFiles } from './seen-files.ts';
import type { Workspace } from './workspace.ts';

/** What one call needs in order to work on files. */
export interface FileContext {
  workspace: Workspace;
  seen: SeenFiles;
  /** Edits are worked out and not saved, as for the preview in a question. */
  dryRun?: boolean;
  /** Whether a search must pass over this absolute path. */
  conceals?(path: string): boolean;
}
