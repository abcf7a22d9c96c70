// Sessions that work in the same folder tell each other what they change, so that none takes another's work for its own.
// In the store's shared folder, each has ID.json while it is open, ID.running while a command runs, and an ID.inbox.
import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { findRepository } from '../../base/git.ts';
import { filesNamed } from '../../base/list-folder.ts';
import { isUnder } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import type { Workspace } from '../workspace.ts';
import { statOf } from './paths.ts';
import { ifPossible } from './store/if-possible.ts';
import { sharedFolder } from './store/notes.ts';
import { UNUSED_MS } from './store/prune.ts';

export const HEARTBEAT_MS = 250;
/** After this long without a heartbeat, a live process with a session's pid is taken to be another program. */
const SILENCE_MS = 60_000;
/** Nobody reads the inbox of a session that was killed, unless it is resumed. */
const FULL_INBOX_BYTES = 2 ** 24;

const Repository = z.object({ gitDir: z.string(), commonDir: z.string() });

const Presence = z.object({
  pid: z.int().positive(),
  root: z.string(),
  added: z.array(z.string()).optional(),
  project: z.string(),
  repository: Repository.optional(),
});

/** A change that a session has made, or is about to. `path` is absolute, and the versions are fingerprints. */
const Claim = z.object({
  /** A `command` may have had the help of anything that ran beside it. What Tarn wrote itself is `exact`. */
  kind: z.enum(['planned', 'exact', 'command']),
  path: z.string(),
  before: z.string().optional(),
  after: z.string().optional(),
});
export type Claim = z.infer<typeof Claim>;

/** `stem` is the path of its files, without their endings. */
type Neighbour = z.infer<typeof Presence> & { stem: string };

function parsed<T>(schema: z.ZodType<T>, text: string): T[] {
  try {
    return [schema.parse(JSON.parse(text), { jitless: true })];
  } catch {
    return [];
  }
}

function isAlive({ pid }: Neighbour): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const foldersOf = ({ root, added = [] }: Neighbour) => [root, ...added];

const lastSignOfLife = (stem: string) => statOf(`${stem}.json`)?.mtimeMs ?? 0;

function removeFiles(stem: string): void {
  for (const ending of ['json', 'running', 'inbox']) rmSync(`${stem}.${ending}`, { force: true });
}

export class Neighbours {
  readonly #stem: string;
  readonly #workspace: Workspace;
  readonly #project: string;
  readonly #repository: z.infer<typeof Repository> | undefined;
  #heartbeat: NodeJS.Timeout | undefined;

  /** `project` is the folder of the workspace's store. */
  constructor(project: string, sessionId: string, workspace: Workspace) {
    this.#stem = join(sharedFolder(project), sessionId);
    this.#workspace = workspace;
    this.#project = project;
    this.#repository = findRepository(workspace.root);
  }

  /** If this session was killed during a command: the last moment at which it is known to have lived. */
  get killedAfter(): number | undefined {
    return existsSync(`${this.#stem}.running`) ? lastSignOfLife(this.#stem) : undefined;
  }

  join(): void {
    const { root, added } = this.#workspace;
    const presence = { pid: process.pid, root, added, project: this.#project, repository: this.#repository };
    rmSync(`${this.#stem}.running`, { force: true });
    writeFileSync(`${this.#stem}.json`, JSON.stringify(presence), { mode: 0o600 });
  }

  leave(): void {
    clearInterval(this.#heartbeat);
    removeFiles(this.#stem);
  }

  beginCommand(): void {
    const beat = () => ifPossible(() => utimesSync(`${this.#stem}.json`, new Date(), new Date()));
    beat();
    ifPossible(() => writeFileSync(`${this.#stem}.running`, '', { mode: 0o600 }));
    clearInterval(this.#heartbeat);
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  }

  endCommand(): void {
    clearInterval(this.#heartbeat);
    rmSync(`${this.#stem}.running`, { force: true });
  }

  /** The folders in which commands of other sessions are running now. */
  running(): { root: string; since: number }[] {
    return this.#inSameFolder().flatMap((neighbour) => {
      const since = statOf(`${neighbour.stem}.running`)?.mtimeMs;
      const isLive = isAlive(neighbour) && Date.now() - lastSignOfLife(neighbour.stem) < SILENCE_MS;
      const sharedGit = this.#sharesCheckout(neighbour) ? [this.#repository?.commonDir ?? ''] : [];
      const roots = [...foldersOf(neighbour), ...sharedGit];
      return since && isLive ? roots.map((root) => ({ root, since })) : [];
    });
  }

  tell(claims: () => Claim[]): void {
    for (const { stem } of this.#inSameFolder()) {
      if ((statOf(`${stem}.inbox`)?.size ?? 0) > FULL_INBOX_BYTES) continue;
      const lines = claims().map((claim) => `${JSON.stringify(claim)}\n`);
      ifPossible(() => appendFileSync(`${stem}.inbox`, lines.join(''), { mode: 0o600 }));
    }
  }

  /** What others have told this session since it last asked. */
  takeClaims(): Claim[] {
    if (!existsSync(`${this.#stem}.inbox`)) return [];
    const taken = `${this.#stem}.taken`;
    renameSync(`${this.#stem}.inbox`, taken);
    const lines = readFileSync(taken, 'utf8').split('\n');
    rmSync(taken);
    return lines.flatMap((line) => parsed(Claim, line));
  }

  /** The stores that other sessions rely on. One that was killed during a command needs its whole snapshot. */
  projectsInUse(): string[] {
    return this.#all().flatMap((neighbour) => {
      const { stem, project } = neighbour;
      if (Date.now() - lastSignOfLife(stem) > UNUSED_MS) {
        removeFiles(stem);
        return [];
      }
      const wasKilledElsewhere = project !== this.#project && existsSync(`${stem}.running`);
      return isAlive(neighbour) || wasKilledElsewhere ? project : [];
    });
  }

  #all(): Neighbour[] {
    return filesNamed(dirname(this.#stem), /^\d.*\.json$/).flatMap((file) => {
      const stem = join(dirname(file), basename(file, '.json'));
      return stem === this.#stem ? [] : parsed(Presence, smallText(file)).map((presence) => ({ ...presence, stem }));
    });
  }

  /** Two subfolders of one working tree have the same index and branch. */
  #sharesCheckout({ repository }: Neighbour): boolean {
    return repository !== undefined && repository.gitDir === this.#repository?.gitDir;
  }

  #inSameFolder(): Neighbour[] {
    const overlaps = (theirs: string) =>
      this.#workspace.folders.some((ours) => isUnder(theirs, ours) || isUnder(ours, theirs));
    return this.#all().filter((neighbour) => foldersOf(neighbour).some(overlaps) || this.#sharesCheckout(neighbour));
  }
}
