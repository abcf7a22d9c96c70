import { existsSync, mkdirSync, statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { findRepository } from '../../base/git.ts';
import { isUnder, isUnderAny, outermost, projectName } from '../../base/paths.ts';
import { isBuildSetting, isCredential } from '../../workspace/secrets/names.ts';
import { existing, isFolder } from './existing.ts';
import type { Ground } from './ground.ts';
import { hides, type View, viewOf, viewsOf } from './plan.ts';
import { closedViews, essentials, topFoldersInTmp } from './system-views.ts';
import { lookIntoToolchain } from './toolchain-secrets.ts';
import { findToolchains, sharedFolders } from './toolchains.ts';

/** What service accounts are given for a home. */
const NO_ONES_OWN = ['/', '/tmp', '/bin', '/usr/bin', '/usr/sbin', '/dev'];
const PROFILES = ['.bashrc', '.bash_profile', '.profile', '.zshrc'];
/** Commands often start with `source ~/.bashrc`, which should not stop them. */
const PROFILE_NOTE = "# Tarn's sandbox hides the user's profile. Its functions work without it.\n";

export interface OutsideViews {
  views: View[];
  /** Toolchains' folders that should get a layer. Among `views` they are read-only. */
  toLayer: string[];
  /** The toolchains' files in which the user is most likely to put a password while a session runs. */
  settings: string[];
}

/** What commands see outside the workspace: the system, and toolchains in a home folder that is otherwise their own. */
export class Outside {
  readonly #ground: Ground;
  /** These do not change in a session. */
  readonly #fixed: View[];
  #known: { found: OutsideViews; watched: string[]; version: string } | undefined;

  constructor(ground: Ground) {
    this.#ground = ground;
    this.#fixed = this.#fixedViews();
  }

  /** As of the last refresh. It must not start one: that reads the user's rules, whose paths are resolved by these views. */
  get latest(): OutsideViews {
    return this.#known?.found ?? { views: this.#fixed, toLayer: [], settings: [] };
  }

  /** Toolchains are looked for afresh only if a folder in which toolchains or their log-ins appear has changed. */
  refresh(): OutsideViews {
    if (this.#known && this.#known.version === versionOf(this.#known.watched)) return this.#known.found;
    const { workspace, settings } = this.#ground;
    const found = this.#find();
    const watched = [workspace.home, ...existing(sharedFolders(workspace.home, settings.env)), ...found.toLayer];
    this.#known = { found, watched, version: versionOf(watched) };
    return found;
  }

  /** Whether this is where a tool would keep its own things, such as ~/.tool or ~/.cache/tool. */
  isToolsPlace(path: string): boolean {
    const { workspace, settings } = this.#ground;
    const isDotFolder = dirname(path) === workspace.home && basename(path).startsWith('.');
    return (
      (isDotFolder || sharedFolders(workspace.home, settings.env).includes(dirname(path))) && !this.#isTooWide(path)
    );
  }

  /** A folder of the user's that holds something in sight is closed, or a write beside that thing would seem to work. */
  closedAround(paths: string[]): View[] {
    const { home, isHomeOrRoot } = this.#ground.workspace;
    if (isHomeOrRoot) return [];
    const tops = paths.flatMap((path) => {
      const names = isUnder(path, home) ? path.slice(home.length + 1).split('/') : [];
      // Go keeps its downloads beside the user's sources.
      const depth = names[0] === 'go' ? 2 : 1;
      return names.length > depth && !names[0]?.startsWith('.') ? join(home, ...names.slice(0, depth)) : [];
    });
    return viewsOf('closed', tops);
  }

  #fixedViews(): View[] {
    const { workspace, settings, scratch, canMount } = this.#ground;
    const { root, origin, added, home } = workspace;
    // The rest of the repository can be read too, as can the folder that the workspace is a copy of.
    const tops = [root, origin].map((folder) => findRepository(folder)?.top ?? folder);
    const project = [root, origin, ...tops, ...added].filter((folder) => !isUnder(home, folder));
    const needed = [...essentials().filter((path) => !workspace.holds(path)), scratch];
    const onPath = existing(settings.env.PATH?.split(':') ?? []);
    const closed = closedViews(scratch, canMount).filter(
      ({ path, sight }) => sight === 'private' || !workspace.holds(path),
    );
    return [
      ...closed,
      ...viewsOf('read-only', existing(topFoldersInTmp([root, origin, ...added, home, ...essentials(), ...onPath]))),
      ...this.#homeViews(),
      ...this.closedAround(project),
      // With the workspace among them, no link that the agent leaves on the PATH is taken for a toolchain.
      ...viewsOf('read-only', [...project, root, ...needed]),
    ];
  }

  #homeViews(): View[] {
    const { workspace, settings, store, canMount } = this.#ground;
    const { home } = workspace;
    // Java and ssh take the home folder from the account, whatever HOME says. XDG variables can move parts of it.
    const others = existing([accountsHome(), ...sharedFolders(home, settings.env)]).filter(
      (path) => !isUnder(path, home) && !isUnder(home, path),
    );
    const homes = [...existing([home]), ...others].filter(
      (path) => !NO_ONES_OWN.includes(path) && !workspace.holds(path),
    );
    if (!canMount) return viewsOf('closed', homes);
    return homes.map((path) => {
      const source = path === home ? `${store}/home` : `${store}/other/${projectName(path)}`;
      mkdirSync(source, { recursive: true, mode: 0o700 });
      return { path, sight: 'private', source, writes: source };
    });
  }

  #isTooWide(path: string): boolean {
    const { workspace, settings } = this.#ground;
    const shared = [join(workspace.home, '.local'), ...sharedFolders(workspace.home, settings.env)];
    const isClosedAsAWhole = this.#fixed.some((view) => hides(view) && view.path === path);
    return isUnder(workspace.home, path) || shared.includes(path) || isClosedAsAWhole || dirname(path) === '/home';
  }

  #find(): OutsideViews {
    const { workspace, settings, denied, standIns, secretFiles, canMount } = this.#ground;
    const { home, isHomeOrRoot } = workspace;
    const isClosed = (path: string) => hides(viewOf(this.#fixed, path));
    const found = findToolchains(home, settings.env, { isClosed, isTooWide: (path) => this.#isTooWide(path) });

    const isDenied = denied('read');
    const mayShow = (path: string) =>
      !isDenied(path) && !isUnderAny(path, settings.ownFolders) && (isHomeOrRoot || !workspace.holds(path));
    const own = found.own.filter(mayShow);
    // Some are links, as into a folder of dotfiles, and programs may go by where they lead.
    const linked = existing(own).filter((path) => isClosed(path) && !this.#isTooWide(path));
    const needed = [...linked, ...found.onlyRead].filter((path) => mayShow(path) && !isCredential(path, home));
    const shown = outermost([...own, ...needed]);
    const inside = outermost([...own, ...shown]).map((path) => lookIntoToolchain(path, home));
    const secret = inside.flatMap((each) => [...each.credentials, ...each.settings.filter(isDenied)]);
    const hidden = [...new Set([...secret, ...existing(secret)])];
    // Elsewhere, as on PYTHONPATH, a folder of that name can be a package.
    const logFolders = inside.flatMap((each) => each.logFolders).filter((path) => own.includes(dirname(path)));
    const profiles = PROFILES.map((name) => join(home, name)).filter((path) => isClosed(path) && existsSync(path));
    // A profile's functions can be printed, with any token that is written in them.
    const readable = [...inside.flatMap((each) => each.settings).filter((path) => !hidden.includes(path)), ...profiles];
    for (const file of readable) secretFiles.redactPasswordsIn(file);
    return {
      views: [
        ...this.#fixed,
        ...viewsOf('read-only', shown.filter(isClosed)),
        ...(canMount ? profiles.map((path) => standIns.replaced(path, PROFILE_NOTE)) : []),
        ...logFolders.map((path) => this.#emptied(path)),
        ...hidden.map((path) => standIns.hide(path)),
        ...this.#ownFolderViews(),
      ],
      toLayer: outermost(own).filter(isFolder),
      settings: readable.filter((path) => isBuildSetting(basename(path)) || dirname(path) === home),
    };
  }

  #emptied(path: string): View {
    const { scratch, canMount } = this.#ground;
    if (!canMount) return { path, sight: 'closed' };
    const source = `${scratch}/emptied/${projectName(path)}`;
    mkdirSync(source, { recursive: true });
    return { path, sight: 'private', source, writes: source };
  }

  /** In the private home they are closed even if they do not exist, so that no command seems to configure Tarn. */
  #ownFolderViews(): View[] {
    const { workspace, settings, store } = this.#ground;
    const canBeClosed = (path: string) => existsSync(path) || viewOf(this.#fixed, path).sight === 'private';
    const folders = [...settings.ownFolders, store].filter((path) => canBeClosed(path) && path !== workspace.root);
    return viewsOf('closed', folders);
  }
}

function accountsHome(): string {
  try {
    return userInfo().homedir;
  } catch {
    // A container can run as a user that has no account.
    return '';
  }
}

function versionOf(folders: string[]): string {
  return folders.map((folder) => statSync(folder, { throwIfNoEntry: false })?.mtimeMs).join();
}
