import { dirname, join, resolve } from 'node:path';
import { findProgram } from '../../base/find-program.ts';
import { gitPosition } from '../../base/git.ts';
import { projectName } from '../../base/paths.ts';
import type { Settings } from '../../config/settings.ts';
import type { Recorder } from '../../journal/recorder.ts';
import type { EventOf } from '../../protocol/index.ts';
import { EDIT_LIMIT } from '../edit/checks.ts';
import { isSecretFile } from '../secrets/names.ts';
import { REGENERATED } from '../walk.ts';
import type { Workspace } from '../workspace.ts';
import { GitCopy } from './git-copy.ts';
import { saveRefs } from './git-refs.ts';
import { Store } from './store.ts';
import { type Manifest, Tree } from './tree.ts';
import { type Change, describe, same, statOf, type Version, versionOf, withoutParents } from './version.ts';

const LISTED = 20;
/** A walk that takes longer than this waits until the next request is on its way. */
const QUICK_MS = 25;

type Author = Pick<EventOf<'checkpoint'>, 'by' | 'callId' | 'reverses'>;

/** Records what each of the agent's steps changes, apart from what changes between them. */
export class Checkpoints {
  readonly store: Store;
  readonly workspace: Workspace;
  readonly #recorder: Recorder;
  readonly #excluded: readonly string[];
  readonly #git: string | undefined;
  /** What the agent has created in this turn, and for the whole session its repositories and likely secrets. */
  readonly #fresh = new Set<string>();
  readonly #own = new Map<string, number | undefined>();
  #position = { head: '', stash: '' };
  #began = 0;
  readonly #repositories = new Map<string, GitCopy>();
  #tree: Tree | undefined;
  /** The command whose changes have yet to be looked for. */
  #pending: string | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #walk = { ms: 0, ended: 0 };
  /** Whether a job may have been writing since the last walk. */
  jobsRan = false;

  constructor(workspace: Workspace, { data, env, ownFolders }: Settings, recorder: Recorder) {
    [this.workspace, this.#recorder, this.#excluded] = [workspace, recorder, ownFolders];
    this.store = new Store(join(data, 'checkpoints', projectName(workspace.origin)));
    this.#git = findProgram('git', env, workspace.origin);
  }

  /** The workspace as a snapshot has it, ready to be compared with what is there now. */
  treeFrom(manifest: Manifest | undefined): Tree {
    return new Tree(this.workspace.root, this.store, this.#excluded, this.#git, manifest);
  }

  /** A repository that the agent made, or a file that it wrote and nobody has touched since. */
  made(absolute: string): boolean {
    return (
      this.#own.has(absolute) && (absolute.endsWith('/.git') || this.#own.get(absolute) === statOf(absolute)?.ctimeMs)
    );
  }

  /** What a command could destroy for good. */
  leftOut(): Promise<{ path: string; ignored: boolean }[]> {
    return this.#inTurn(async () => {
      const { root, isHomeOrRoot } = this.workspace;
      if (isHomeOrRoot) return [{ path: root, ignored: false }];
      const all = [...((await this.#catchUp())?.leftOut ?? [])].filter(
        ([path]) => !/(^|\/)\.git$/.test(path) && !this.#fresh.has(path),
      );
      return all.map(([path, version]) => ({
        path: join(root, path),
        ignored: 'ignored' in version && version.ignored,
      }));
    });
  }

  /** Call before a command. Gives the function to call after it. */
  async aroundCommand(callId: string, signal: AbortSignal): Promise<() => Promise<void>> {
    await this.#inTurn(async () => {
      for (const path of (await this.#catchUp(signal))?.leftOut.keys() ?? []) {
        if (!/(^|\/)\.git$/.test(path) || this.workspace.origin !== this.workspace.root) continue;
        const source = join(this.workspace.root, path);
        if (!this.#repositories.has(path))
          this.#repositories.set(
            path,
            new GitCopy(source, join(this.store.folder, `git-${projectName(dirname(source))}`)),
          );
        this.#repositories.get(path)?.update();
      }
    });
    [this.#position, this.#began] = [gitPosition(this.workspace.root), Date.now() - 20];
    return async () => {
      this.#pending = callId;
      if (this.#walk.ms < QUICK_MS) await this.settle();
      else setTimeout(() => this.settle().catch(() => {}), QUICK_MS);
    };
  }

  /** The same for a tool that names the one file that it changes, wherever that is. */
  aroundEdit(callId: string, absolute: string, signal: AbortSignal): Promise<() => Promise<void>> {
    return this.#inTurn(async () => {
      if (this.store.open()) this.#tree = undefined;
      if (!this.#tree) await this.#catchUp(signal);
      const paths = [absolute];
      while (!statOf(dirname(paths[0] as string))) paths.unshift(dirname(paths[0] as string));
      const look = () => paths.map((path) => ({ path: this.workspace.display(path), version: this.look(path) }));
      const before = look();
      this.record(
        { by: 'user' },
        before.flatMap(({ path, version }) => this.#tree?.note(path, version) ?? []),
      );
      this.#began = Date.now() - 20;
      const shared = (statOf(absolute)?.nlink ?? 0) > 1 || undefined;
      return async () => {
        const changes = look().map(({ path, version }, i) => ({
          path,
          before: before[i]?.version,
          after: version,
          shared,
        }));
        this.record(
          { by: 'agent', callId },
          changes.filter((change) => !same(change.before, change.after)),
          true,
        );
      };
    });
  }

  /** At the end of a turn, and before anything that relies on the checkpoints being complete. */
  settle(turnEnds = false): Promise<unknown> {
    return this.#inTurn(async () => {
      if (turnEnds) this.#fresh.clear();
      return turnEnds && this.jobsRan && this.#tree && this.#catchUp();
    });
  }

  /** After a kill, what changed since the last checkpoint may be the unfinished command's doing. */
  recover(): Promise<void> {
    return this.#inTurn(async () => {
      const { snapshot, all } = this.#recorder.timeline;
      const base = snapshot && this.store.getJson<Manifest>(snapshot.ref);
      if (!base) return;
      this.store.open();
      const tree = this.treeFrom(base);
      for (const { ref } of all.slice(snapshot.from)) {
        for (const { path, after } of (this.store.getJson<Change[]>(ref) ?? []).sort(
          (a, b) => a.path.length - b.path.length,
        ))
          tree.note(path, after);
      }
      this.record({ by: 'unsure' }, await tree.scan());
      this.#tree = tree;
    });
  }

  look(path: string): Version | undefined {
    const absolute = resolve(this.workspace.root, path);
    return versionOf(this.store, absolute, statOf(absolute), EDIT_LIMIT);
  }

  /** With `unseen`, the changes come from no walk, and the next must not find them again. */
  record(author: Author, all: Change[], unseen = false): void {
    for (const { path, before, after } of all) {
      if (unseen && path !== '.git') this.#tree?.note(path, after);
      if (author.by !== 'agent') continue;
      if (!before) this.#fresh.add(path);
      const absolute = resolve(this.workspace.root, path);
      const stats = /(^|\/)\.git$/.test(path) || isSecretFile(absolute) ? statOf(absolute) : undefined;
      // One that it merely moved is older than the command.
      if (stats && (before ? this.#own.has(absolute) : stats.birthtimeMs >= this.#began))
        this.#own.set(absolute, stats.ctimeMs);
    }
    // A cache or a build folder that appears is nothing to take back.
    const changes = all.filter(
      ({ path, after }) => after?.type !== 'skipped' || !after.ignored || !REGENERATED.test(path),
    );
    if (!changes.length && !author.reverses) return;
    const visible = withoutParents(changes.filter(({ remark }) => !remark));
    const files = (author.by === 'user' ? [] : visible.slice(0, LISTED)).map((change) => {
      const { diff: _, ...counts } = describe(this.store, change);
      return counts;
    });
    this.#recorder.record({
      type: 'checkpoint',
      ...author,
      ref: this.store.putJson(changes),
      count: visible.length,
      files,
    });
  }

  /** One at a time, and each after the last command's changes have been recorded. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const outcome = this.#queue.then(async () => {
      const callId = this.#pending;
      this.#pending = undefined;
      if (callId && this.#tree) this.record({ by: 'agent', callId }, this.#withRescues(await this.#scan(this.#tree)));
      return work();
    });
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  #withRescues(changes: Change[]): Change[] {
    const rescues = [...this.#repositories].flatMap(([path, copy]): Change[] => {
      const rescue = copy.rescue();
      return rescue ? [{ path, ...rescue }] : [];
    });
    const [was, is] = [this.#position, gitPosition(this.workspace.root)];
    const moves = [
      was.head && was.head !== is.head && `HEAD moved from ${was.head}`,
      was.stash && was.stash !== is.stash && `the stash was ${was.stash}`,
    ].filter(Boolean);
    if (moves.length && !rescues.length) rescues.push({ path: '.git', remark: moves.join(', and ') });
    return [...changes.filter(({ path }) => !rescues.some((rescue) => rescue.path === path)), ...rescues];
  }

  async #scan(tree: Tree, signal?: AbortSignal): Promise<Change[]> {
    const started = Date.now();
    const changes = await tree.scan(signal);
    this.#walk = { ms: Date.now() - started, ended: Date.now() };
    return changes;
  }

  /** Brings the tree up to date. A whole home folder is not copied. */
  async #catchUp(signal?: AbortSignal): Promise<Tree | undefined> {
    if (this.workspace.isHomeOrRoot) return undefined;
    if (this.store.open() || !this.#tree) {
      this.#tree = undefined;
      const tree = this.treeFrom(this.store.getJson<Manifest>(this.store.latest));
      await this.#scan(tree, signal);
      const ref = this.store.putJson(tree.manifest);
      if (this.workspace.origin === this.workspace.root) this.store.latest = ref;
      this.#recorder.record({ type: 'snapshot', ref, git: saveRefs(this.store, this.workspace.root) });
      this.#tree = tree;
    } else if (this.#walk.ms < 2 * QUICK_MS || Date.now() - this.#walk.ended > QUICK_MS) {
      // A slow walk that has only just ended is as good as another.
      this.record({ by: this.jobsRan ? 'unsure' : 'user' }, await this.#scan(this.#tree));
    }
    return this.#tree;
  }
}
