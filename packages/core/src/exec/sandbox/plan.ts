/** What a command has been allowed beyond the usual. */
export interface Grants {
  network: boolean;
  secrets: boolean;
}

/** What a sandbox must do, whichever program does it. Paths are resolved, and exist. */
export interface Plan {
  network: boolean;
  writable: string[];
  /** Within what is writable. */
  readOnly: string[];
  hiddenFolders: string[];
  /** Each with the file that is seen in its place. */
  hiddenFiles: [path: string, standIn: string][];
  /** The session's own folder. Its `tmp` is the commands' temporary folder. */
  scratch: string;
  /** What stays in sight although it is under a folder that is private or hidden. */
  kept: string[];
}

export interface Mechanism {
  name: string;
  program: string;
  /** Whether commands get a /tmp of their own. */
  replacesTmp: boolean;
  /** Arguments that show whether it works here. */
  trial: string[];
  /** `folder` is the supervisor's. Those beside it must be hidden, since a read-only mount lets a FIFO be written. */
  argumentsFor(plan: Plan, folder: string): string[];
}
