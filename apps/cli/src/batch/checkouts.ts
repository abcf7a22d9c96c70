import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { git } from './git.ts';
import type { Task } from './tasks.ts';

const COMMIT_ID = /^[\da-f]{40}$/;

const isPlainFolder = (path: string) =>
  existsSync(path) && !existsSync(join(path, '.git')) && !existsSync(join(path, 'HEAD'));

async function updateMirror(parent: string, mirror: string, repo: string, commit: string): Promise<void> {
  if (!existsSync(mirror)) {
    await git(parent, ['clone', '--quiet', '--bare', '--', repo, mirror]);
    return;
  }
  const fetch = () => git(mirror, ['fetch', '--quiet', '--force', '--tags', 'origin', 'refs/heads/*:refs/heads/*']);
  // A name may have moved since the last task. An id cannot.
  if (COMMIT_ID.test(commit)) await git(mirror, ['cat-file', '-e', commit]).catch(fetch);
  else await fetch();
}

async function addSubmodules(checkout: string, repo: string): Promise<void> {
  // Submodules can be named relative to the origin, and only a local repository's may be local.
  const origin = ['-c', `remote.origin.url=${repo}`];
  const allowLocal = existsSync(repo) ? ['-c', 'protocol.file.allow=always'] : [];
  await git(checkout, [...origin, ...allowLocal, 'submodule', '--quiet', 'update', '--init', '--recursive']);
}

/** Makes each task's checkout, and downloads a remote repository only once. */
export class Checkouts {
  readonly #mirrorsFolder: string;
  /** For each remote repository, the end of its latest update. */
  readonly #updates = new Map<string, Promise<void>>();

  constructor(mirrorsFolder: string) {
    this.#mirrorsFolder = mirrorsFolder;
  }

  /**
   * The checkout gets the commit, its ancestors and their tags, so the agent cannot read the answer from later history.
   * Gives the commit's id, or nothing for a folder that is no repository.
   */
  async make({ repo, commit = 'HEAD' }: Task, to: string): Promise<string | undefined> {
    mkdirSync(to, { recursive: true });
    if (commit === 'HEAD' && isPlainFolder(repo)) {
      cpSync(repo, to, { recursive: true, verbatimSymlinks: true });
      return undefined;
    }
    const local = existsSync(repo) ? repo : await this.#mirror(repo, commit);
    const source = await git(local, ['rev-parse', '--absolute-git-dir']);
    const id = await git(source, ['rev-parse', '--verify', '--end-of-options', `${commit}^{commit}`]);
    await git(to, ['init', '--quiet']);
    // Fetching into a branch makes git bring the tags that point into what it fetched, and no others.
    await git(to, ['fetch', '--quiet', '--update-shallow', '--update-head-ok', '--', source, `${id}:refs/heads/main`]);
    await git(to, ['checkout', '--quiet', '--force', 'main', '--']);
    // This file would tell the agent where the later history is.
    rmSync(join(to, '.git/FETCH_HEAD'), { force: true });
    if (existsSync(join(to, '.gitmodules'))) await addSubmodules(to, repo);
    return id;
  }

  /** One task at a time brings the download up to date. */
  async #mirror(repo: string, commit: string): Promise<string> {
    const mirror = join(this.#mirrorsFolder, `mirror-${createHash('sha1').update(repo).digest('hex')}`);
    const update = () => updateMirror(this.#mirrorsFolder, mirror, repo, commit);
    const previous = this.#updates.get(repo) ?? Promise.resolve();
    const updated = previous.then(update, update);
    this.#updates.set(repo, updated);
    await updated;
    return mirror;
  }
}
