/** What the policy needs to know of the sandbox that a command would get. */
export interface SandboxFacts {
  /** Whether the workspace is only a part of its repository, whose other files are read-only. */
  inSubfolder: boolean;
  /** Whether a rule hides something that git tracks. */
  hidesTracked(): boolean;
  /** Whether the command would see a stand-in for this file. */
  hides(path: string): boolean;
  /** A read-only file of the workspace that switching to one of these revisions, or merging it, would change. */
  protectedChange(revisions: string[], merging: boolean): string | undefined;
}
