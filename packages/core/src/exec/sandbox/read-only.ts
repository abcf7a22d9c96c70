// What stays read-only although it lies in a writable folder, and why.
import { existing } from './existing.ts';

export interface ReadOnlyPaths {
  paths: string[];
  /** For the model, when a command fails on one of them. `shown` is the path as the model should see it. */
  explain(shown: string): string;
}

interface Sources {
  gitControls: string[];
  ownFiles: readonly string[];
  /** What a rule forbids writing. */
  denied: string[];
  /** What is too large for undo to keep. */
  unkept: string[];
}

const ASK = 'If the task requires it, run it again with needs: "unsandboxed", which asks the user.';

export function readOnlyPaths({ gitControls, ownFiles, denied, unkept }: Sources): ReadOnlyPaths[] {
  return [
    {
      paths: existing(gitControls),
      explain: (shown) =>
        `${shown} is read-only in the sandbox, like all of git's hooks and config, so settings such as a branch's upstream are not saved. ${ASK}`,
    },
    {
      paths: existing(ownFiles),
      explain: (shown) => `${shown} configures Tarn, so it is read-only in the sandbox. ${ASK}`,
    },
    {
      paths: existing(denied),
      explain: (shown) => `${shown} is read-only, since a rule of the user's forbids writing it.`,
    },
    {
      paths: existing(unkept),
      explain: (shown) =>
        `${shown} is read-only, since it is too large for undo to keep. If the task requires changing it, run the command again with writable: ${JSON.stringify([shown])}, which asks the user.`,
    },
  ];
}
