import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../protocol/failure.ts';
import type { Entry, EventOf } from '../../protocol/index.ts';
import { applyChanges } from '../../workspace/checkpoints/apply.ts';
import type { Checkpoints } from '../../workspace/checkpoints/checkpoints.ts';
import { restoreRefs } from '../../workspace/checkpoints/git-refs.ts';
import type { Manifest } from '../../workspace/checkpoints/tree.ts';
import { type Change, isKept, type Version, withoutParents } from '../../workspace/checkpoints/version.ts';
import { ignoresFile } from '../../workspace/walk.ts';

const PRUNED = "This session's starting snapshot has been pruned from the store, so it cannot be replayed.";
const INSTALLATION = /(^|\/)(node_modules|\.?v?env)$/;

const isKeptInside = ({ path, before, after }: Change) => !path.startsWith('/') && isKept(before) && isKept(after);

/** The files of a recording: brings the copy to each state that they had, and says what a step changed. */
export class RecordedFiles {
  readonly #checkpoints: Checkpoints;
  readonly #root: string;
  readonly #gitDir: string | undefined;
  /** For each call, the references of what it changed. */
  readonly #refsByCall = new Map<string, string[]>();
  /** What changed the files apart from the agent's steps, in order, and has yet to be done to the copy. */
  readonly #outside: (Entry & EventOf<'snapshot' | 'checkpoint'>)[] = [];

  constructor(checkpoints: Checkpoints, entries: Entry[], gitDir: string | undefined) {
    this.#checkpoints = checkpoints;
    this.#root = checkpoints.workspace.root;
    this.#gitDir = gitDir;
    const endedCalls = new Set(entries.flatMap((entry) => (entry.type === 'tool_result' ? entry.callId : [])));
    for (const entry of entries) {
      if (entry.type === 'checkpoint' && entry.callId && endedCalls.has(entry.callId)) {
        this.#refsByCall.set(entry.callId, [...this.refsOf(entry.callId), entry.ref]);
      } else if (entry.type === 'checkpoint' || entry.type === 'snapshot') {
        this.#outside.push(entry);
      }
    }
  }

  refsOf(callId: string): string[] {
    return this.#refsByCall.get(callId) ?? [];
  }

  /** Makes the copy what the workspace was at the first snapshot, git's refs included. */
  async goToStart(): Promise<void> {
    const [first] = this.#outside;
    if (first?.type !== 'snapshot') return;
    await this.catchUpTo(first.id);
    if (first.git && this.#gitDir) restoreRefs(this.#checkpoints.store, first.git, this.#gitDir);
  }

  /** Does to the copy what the user did up to the entry with this id. */
  async catchUpTo(id: number): Promise<void> {
    const later = this.#outside.findIndex((entry) => entry.id > id);
    for (const entry of this.#outside.splice(0, later < 0 ? this.#outside.length : later)) {
      this.#checkpoints.store.open();
      if (entry.type === 'checkpoint') this.#apply(this.#read<Change[]>(entry.ref));
      else await this.#restoreSnapshot(entry.ref);
    }
  }

  /** Makes the changes of a call that is not run again. */
  applyChangesOf(callId: string): void {
    for (const ref of this.refsOf(callId)) this.#apply(this.#read<Change[]>(ref));
  }

  /** Changes as text that is the same whenever they are. Ignored files are logs and caches, which differ from run to run. */
  describe(refs: string[]): string {
    const changes = refs.flatMap((ref) => this.#read<Change[]>(ref)).filter(({ remark }) => !remark);
    return withoutParents(changes)
      .filter((change) => isKeptInside(change) && !ignoresFile(this.#root, change.path))
      .map(({ path, after }) => `${path}: ${this.#describeVersion(after)}\n`)
      .sort()
      .join('');
  }

  #describeVersion(version: Version | undefined): string {
    if (!version) return 'deleted';
    if (version.type === 'link') return `link to ${version.target}`;
    if (version.type !== 'file') return version.type;
    const bytes = this.#checkpoints.store.get(version.ref);
    const [digest] = version.ref.split(':');
    const content = bytes && !bytes.includes(0) ? bytes.toString() : digest;
    return `${version.mode & 0o100 ? 'executable' : 'file'}\n${content}`;
  }

  async #restoreSnapshot(ref: string): Promise<void> {
    const drift = await this.#checkpoints.treeFrom(this.#read<Manifest>(ref)).scan();
    this.#apply(drift.map(({ path, before, after }) => ({ path, before: after, after: before })));
    // Ignored folders that have appeared since go too, but for installations, which a replay could not make again.
    for (const { path, before, after } of drift) {
      const isNewIgnoredFolder = !before && after?.type === 'skipped' && after.ignored;
      if (isNewIgnoredFolder && !INSTALLATION.test(path))
        rmSync(join(this.#root, path), { recursive: true, force: true });
    }
  }

  #apply(changes: Change[]): void {
    const wanted = changes
      .filter((change) => isKeptInside(change) && (change.before ?? change.after))
      .map(({ path, after }) => ({ path, before: this.#checkpoints.look(path), after }));
    const failures = applyChanges(this.#checkpoints.store, this.#root, wanted);
    if (failures.some(({ kind }) => kind === 'pruned')) throw new UsageError(PRUNED);
  }

  #read<T>(ref: string): T {
    const value = this.#checkpoints.store.getJson<T>(ref);
    if (!value) throw new UsageError(PRUNED);
    return value;
  }
}
