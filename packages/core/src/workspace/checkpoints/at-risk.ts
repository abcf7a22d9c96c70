import type { Workspace } from '../workspace.ts';
import type { AgentsOwn } from './agents-own.ts';
import type { CoverageFacts } from './coverage.ts';
import { fewestGuards } from './guarded.ts';
import { absolutePath } from './paths.ts';
import { Strays } from './strays.ts';
import type { Tracker } from './tracker.ts';
import { isMadeByTools } from './version.ts';

interface AtRiskParts {
  workspace: Workspace;
  tracker: Tracker;
  own: AgentsOwn;
  regeneratedTest: CoverageFacts['regeneratedTest'];
}

/** What undo does not keep and tools cannot make again, and what a command could therefore destroy for good. */
export class AtRisk {
  readonly #parts: AtRiskParts;
  readonly #strays: Strays;
  /** The last answer, which takes a while among thousands of large files. */
  #guards = { key: '', paths: [] as string[] };

  constructor(parts: AtRiskParts) {
    this.#parts = parts;
    this.#strays = new Strays(parts.workspace.root);
  }

  /** A short list of absolute paths that covers it all, as of the last walk. */
  paths(): string[] {
    const { workspace, tracker, own, regeneratedTest } = this.#parts;
    const { root, isHomeOrRoot } = workspace;
    if (isHomeOrRoot) return [root];
    const unkept = [...(tracker.tree?.unkept ?? [])];
    const precious = unkept.filter(([, version]) => !isMadeByTools(version) && !own.isFromThisTurn(version.id));
    const atRisk = [...precious.map(([path]) => path), ...this.#strays.find(unkept, precious), ...tracker.blind];
    const isSaidRegenerated = regeneratedTest();
    const paths = atRisk.filter((path) => !isSaidRegenerated(absolutePath(root, path)));
    const key = paths.join('\0');
    if (key !== this.#guards.key)
      this.#guards = { key, paths: fewestGuards(paths).map((path) => absolutePath(root, path)) };
    return this.#guards.paths;
  }
}
