// The diffs of a stored session. They need no model, no key and no lock, so the session may be open elsewhere.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { TrackedPaths } from '../base/ask-git.ts';
import { findProgram } from '../base/find-program.ts';
import { realPath } from '../base/paths.ts';
import { homeFolder } from '../config/folders.ts';
import { loadSettings, optionsFor, type Settings } from '../config/settings.ts';
import { findSession } from '../journal/locate.ts';
import { readJournal, type StoredSession } from '../journal/read.ts';
import { readRun } from '../journal/sessions.ts';
import { Timeline } from '../journal/timeline.ts';
import type { AgentOptions, Entry, FileChange } from '../protocol/index.ts';
import { describe, type NetChange } from '../workspace/checkpoints/account.ts';
import { Coverage, type CoverageFacts } from '../workspace/checkpoints/coverage.ts';
import { relabelled } from '../workspace/checkpoints/label.ts';
import { limitsFrom } from '../workspace/checkpoints/limits.ts';
import { LogReader } from '../workspace/checkpoints/log-reader.ts';
import { isOutside } from '../workspace/checkpoints/paths.ts';
import { Store } from '../workspace/checkpoints/store/store.ts';
import type { Change } from '../workspace/checkpoints/version.ts';
import { Discretion } from '../workspace/review/discretion.ts';
import { changesOf, type Scope } from '../workspace/review/scope.ts';

export { PrunedError } from '../workspace/checkpoints/operation.ts';
export { changesInPatch } from '../workspace/review/read-patch.ts';

const rootOf = ({ header }: StoredSession) => header.origin ?? header.cwd;

/** Version 0.1.0 left the steps of a winning attempt in that attempt's own journal. */
function stepsOfOldAttempts(data: string, { path, entries }: StoredSession): Entry[] {
  if (!entries.some((entry) => entry.type === 'side_call' && entry.sessionId)) return [];
  const ownIds = new Set(entries.map(({ id }) => id));
  return readRun(data, path).filter(({ type, id }) => type === 'checkpoint' && !ownIds.has(id));
}

/** A change keeps the label that it was stored with if its ignore rules are not at hand: in an added or a lost folder. */
function relabellerFor(root: string, store: Store, env: Settings['env'], git: string | undefined) {
  const facts: CoverageFacts = {
    root,
    git,
    tracked: new TrackedPaths(git),
    limits: limitsFrom(env),
    added: [],
    gitRoots: [],
    ownFolders: [],
    regeneratedTest: () => () => false,
  };
  return (steps: Change[][]): Change[][] => {
    if (!existsSync(root)) return steps;
    const inside = steps.map((changes) => changes.filter(({ path }) => !isOutside(path)));
    const outside = steps.map((changes) => changes.filter(({ path }) => isOutside(path)));
    return relabelled(inside, store, new Coverage(facts)).map((changes, step) => changes.concat(outside[step] ?? []));
  };
}

/** Secret files are listed without their lines, and keys are hidden in all others. It follows a journal that grows. */
export class StoredChanges {
  readonly #path: string;
  readonly #log: LogReader;
  readonly #discretion: Discretion;
  #bytesRead = 0;
  #lastId = 0;

  static async open(options: AgentOptions, sessionId: string): Promise<StoredChanges> {
    const settingsHere = await loadSettings(options);
    const path = findSession(settingsHere.data, sessionId);
    const { size } = statSync(path);
    const stored = readJournal(path);
    const root = rootOf(stored);
    const settings = existsSync(root) ? await loadSettings(optionsFor(root, options)) : settingsHere;
    return new StoredChanges(stored, size, settings);
  }

  private constructor(stored: StoredSession, size: number, { data, env, secrets }: Settings) {
    const root = rootOf(stored);
    // A project's sessions and its checkpoints are kept under the same name.
    const store = new Store(join(data, 'checkpoints', basename(dirname(stored.path))));
    const git = findProgram('git', env, root);
    this.#path = stored.path;
    this.#log = new LogReader(store, new Timeline(), relabellerFor(root, store, env, git));
    this.#discretion = new Discretion({ store, root, git, env, home: realPath(homeFolder(env)), keys: secrets });
    this.#take(stored.entries, size);
    for (const entry of stepsOfOldAttempts(data, stored)) this.#log.timeline.apply(entry);
  }

  /** The changed files, each with its whole diff. Throws a `PrunedError` if the store no longer has them. */
  list(scope: Scope): FileChange[] {
    const { size } = statSync(this.#path);
    if (size !== this.#bytesRead) this.#take(readJournal(this.#path).entries, size);
    const changes = changesOf(this.#log, scope);
    for (const change of changes) this.#discretion.learnFromChange(change);
    return this.redact(changes.map((change) => this.#describe(change)));
  }

  /** Hides every secret that has been met so far. */
  redact<T>(value: T): T {
    return this.#discretion.redact(value);
  }

  /** A change as others may see it. */
  withoutSecretLines(change: FileChange): FileChange {
    const { path, from = path } = change;
    const isSecret = this.#discretion.isSecret(path) || this.#discretion.isSecret(from);
    return isSecret ? { ...change, diff: '', secret: true } : change;
  }

  #describe(change: NetChange): FileChange {
    return this.withoutSecretLines(describe(this.#log.store, change, true));
  }

  #take(entries: Entry[], size: number): void {
    for (const entry of entries.filter(({ id }) => id > this.#lastId)) {
      this.#log.timeline.apply(entry);
      if (entry.type === 'snapshot') this.#discretion.learnFromSnapshot(entry.ref);
    }
    this.#lastId = entries.at(-1)?.id ?? 0;
    this.#bytesRead = size;
  }
}
