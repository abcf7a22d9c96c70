import type { Settings } from '../../config/settings.ts';
import type { SecretFiles } from '../../workspace/secrets/files.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { DeniedPaths } from './findings.ts';
import type { StandIns } from './stand-ins.ts';

/** What the views of a session's sandboxes are worked out from. */
export interface Ground {
  readonly settings: Settings;
  readonly workspace: Workspace;
  readonly denied: DeniedPaths;
  /** The paths that the rules against reading, or writing, name. For a glob, that is the folder in which it looks. */
  deniedPlaces(kind: 'read' | 'write'): string[];
  readonly secretFiles: SecretFiles;
  /** Hears of each file of the workspace that may have changed since the last survey. */
  onFileVisit(path: string): void;
  readonly standIns: StandIns;
  /** Whether the agent itself made this file. */
  made(path: string): boolean;
  /** The session's temporary folder. */
  readonly scratch: string;
  /** Where the project's private home and layers are kept between sessions. */
  readonly store: string;
  readonly canMount: boolean;
  /** The hidden settings, and other things, that the model has been told of. */
  readonly toldOf: Set<string>;
}
