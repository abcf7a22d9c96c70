import { existsSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { findRepository, hooksFolder, type Repository } from '../../base/git.ts';
import { isUnder, isUnderAny, outermost } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import { allEventsHeard } from '../../platform/inotify.ts';
import { CREDENTIALS } from '../../workspace/secrets/names.ts';
import { existing } from './existing.ts';
import type { Survey } from './findings.ts';
import { gitControls, redirections } from './git-guards.ts';
import type { Ground } from './ground.ts';
import { type View, viewsOf } from './plan.ts';
import { readOnlyPaths } from './read-only.ts';
import { Surveyor } from './survey.ts';

/** What commands see of the workspace and its repository. */
export class Inside {
  readonly #ground: Ground;
  /** The workspace's own, as they were before any command ran. A command could point `.git` at any other folder. */
  readonly gitFolders: string[];
  readonly #credentialPlaces: string[];
  /** `basis` is all that its findings rest on, apart from what is in its folders. */
  #surveying: { surveyor: Surveyor; basis: string } | undefined;

  constructor(ground: Ground) {
    this.#ground = ground;
    const { workspace } = ground;
    const own = findRepository(workspace.root);
    const places = CREDENTIALS.map((name) => `${workspace.home}/${name}`);
    this.#credentialPlaces = places.filter((path) => workspace.holds(dirname(path)));
    this.gitFolders = existing(own ? [own.gitDir, own.commonDir] : []).filter((path) => existsSync(`${path}/HEAD`));
  }

  /** Wait for this before a survey that must show all that has happened until now. */
  async hearOfChanges(): Promise<void> {
    if (this.#surveying?.surveyor.isWatching) await allEventsHeard();
  }

  survey(): Survey {
    const repositories = this.#ownRepositories();
    const found = this.#surveyorFor(repositories).survey();
    return { ...found, repositories: [...repositories, ...found.repositories] };
  }

  lookAhead(): Promise<void> {
    return this.#surveyorFor(this.#ownRepositories()).lookAhead();
  }

  close(): void {
    this.#surveying?.surveyor.close();
  }

  /** The one that holds the workspace, and then those of the added folders. */
  #ownRepositories(): Repository[] {
    const { root, added } = this.#ground.workspace;
    const ofAdded = added.flatMap((folder) => findRepository(folder) ?? []).filter(({ top }) => added.includes(top));
    const own = findRepository(root);
    return own ? [own, ...ofAdded] : ofAdded;
  }

  #surveyorFor(repositories: Repository[]): Surveyor {
    const { workspace, deniedPlaces, onFileVisit } = this.#ground;
    const { root, added, home, isHomeOrRoot } = workspace;
    const top = repositories.find((repository) => isUnder(root, repository.top))?.top ?? root;
    const inSight = isUnder(home, top) ? root : top;
    const folders = isHomeOrRoot ? [root] : outermost([inSight, ...added]);
    const excludes = repositories.map(({ commonDir }) => smallText(`${commonDir}/info/exclude`));
    const basis = JSON.stringify([folders, excludes, deniedPlaces('read'), deniedPlaces('write')]);
    if (this.#surveying?.basis !== basis) {
      this.close();
      const surveyor = new Surveyor(this.#ground, folders, isHomeOrRoot ? 'top only' : 'whole', onFileVisit);
      this.#surveying = { surveyor, basis };
    }
    return this.#surveying.surveyor;
  }

  /** The secret files among those found. A tracked file is not one, since hiding it would show as a change. */
  secretsAmong({ secretByName, candidates }: Survey): string[] {
    const { secretFiles } = this.#ground;
    const byName = new Set(secretByName);
    const usersOwn = secretFiles.privateAmong([...secretByName, ...candidates]);
    const inspected = usersOwn.filter((path) => !byName.has(path));
    return [
      ...usersOwn.filter((path) => byName.has(path)),
      ...inspected.filter((path) => secretFiles.holdsSecrets(path)),
    ];
  }

  /** Where the secret files truly are, and their twins in the folder that the workspace is a copy of. */
  secrets(found: Survey): string[] {
    const { root, origin } = this.#ground.workspace;
    return existing(this.secretsAmong(found).flatMap((file) => [file, resolve(origin, relative(root, file))]));
  }

  /** A workspace such as the home folder or ~/.config cannot be closed, so the best-known places in it are hidden. */
  credentials(): string[] {
    return existing(this.#credentialPlaces);
  }

  /** A repository that the agent made in a subfolder is its own to configure or delete. */
  guardedRepositories({ repositories }: Survey): Repository[] {
    const { workspace, made } = this.#ground;
    return repositories.filter(({ top }) => isUnder(workspace.root, top) || !made(`${top}/.git`));
  }

  /** Files that would redirect git if a command made them. */
  absentRedirections(found: Survey): string[] {
    return this.guardedRepositories(found)
      .flatMap(redirections)
      .filter((path) => !existsSync(path));
  }

  views(found: Survey, readOnly: boolean, unkept: string[]): View[] {
    const { workspace, settings } = this.#ground;
    const repositories = this.guardedRepositories(found);
    // Each is a mount of its own, so that it cannot be moved aside and made anew.
    const nested = existing(repositories.map(({ gitDir }) => gitDir)).filter((path) => workspace.holds(path));
    const folders = existing([...workspace.folders, ...this.gitFolders, ...nested]);
    if (readOnly) return folders.map((path) => ({ path, sight: 'read-only', explain: explainPlanMode }));

    const kept = readOnlyPaths({
      gitControls: repositories.flatMap(gitControls),
      ownFiles: settings.ownFiles,
      denied: found.unwritable,
      unkept,
    });
    const protectedViews = kept.flatMap(({ paths, explain }) =>
      paths.filter((path) => isUnderAny(path, folders)).map((path): View => ({ path, sight: 'read-only', explain })),
    );
    const writable = folders.filter((folder) => !isUnderAny(folder, unkept));
    const protectedPaths = protectedViews.map(({ path }) => path);
    const pinned = this.#foldersAroundGuarded(found)
      .filter((path) => !isUnderAny(path, protectedPaths) && !isUnderAny(path, found.unreadable))
      .map((path): View => ({ path, sight: 'writable', explain: explainPinned }));
    return [...pinned, ...viewsOf('writable', writable), ...protectedViews];
  }

  /** What is guarded for its place loses that guard if a folder around it is renamed. A mount cannot be. */
  #foldersAroundGuarded({ unreadable, unwritable }: Survey): string[] {
    const { workspace, settings, denied } = this.#ground;
    const { root } = workspace;
    const deniedForPlace = (kind: 'read' | 'write', paths: string[]) => {
      const denies = paths.length ? denied(kind) : () => false;
      // A rule for a bare name holds wherever the file goes.
      return paths.filter((path) => !denies(`${root}/elsewhere/${basename(path)}`));
    };
    const guarded = [
      ...existing([...settings.ownFiles, ...workspace.folders.map((folder) => hooksFolder(folder) ?? '')]),
      ...deniedForPlace('read', unreadable),
      ...deniedForPlace('write', unwritable),
    ];
    const isSubfolder = (folder: string) => workspace.holds(folder) && !workspace.folders.includes(folder);
    const folders = new Set<string>();
    for (const path of guarded) {
      for (let folder = dirname(path); isSubfolder(folder); folder = dirname(folder)) folders.add(folder);
    }
    return [...folders];
  }
}

const explainPinned = (shown: string) =>
  `${shown} holds a file that the sandbox guards, so the folder itself cannot be moved. To move a file into or out of it, use plain mv.`;

const explainPlanMode = () =>
  'In read-only mode a command cannot write in the workspace. It can write in $TMPDIR, and work on a copy there.';
