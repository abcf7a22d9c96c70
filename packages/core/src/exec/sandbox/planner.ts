import { basename } from 'node:path';
import { isUnder, isUnderAny, outermost } from '../../base/paths.ts';
import { redactor } from '../../base/redact.ts';
import { deniedOutside } from './denied-outside.ts';
import { existing, isFolder } from './existing.ts';
import type { Ground } from './ground.ts';
import { Inside } from './inside.ts';
import { canBeOpened, type Opened, open } from './opened.ts';
import { Outside } from './outside.ts';
import { hides, isReplaced, type Mechanism, type Plan, type View, viewOf, viewsOf } from './plan.ts';
import { ToolchainWrites } from './toolchain-writes.ts';

/** bubblewrap takes 9,000 arguments, and a mount needs three. */
const MOST_GUARDED = 2500;
/** Installing from npm's public registry needs no token, and with one any script could publish in the user's name. */
const NPM_LOG_IN = /^(\/\/registry\.(npmjs\.org|yarnpkg\.com)\/:)_(auth\w*|password) *=.*$/gm;

/** What a command has been allowed. */
export interface Grants {
  network: boolean;
  secrets: boolean;
  readOnly: boolean;
  /** True paths that the user has let it read. */
  readable: string[];
  /** What it may not change, since undo could not bring it back. */
  unkept: string[];
}

export interface Planned {
  plan: Plan;
  variables: Record<string, string>;
  /** Those of the readable paths that it would not have seen anyway. */
  opened: string[];
  /** The project's secret files that it does not see. */
  secretFiles: string[];
  absentRedirections: string[];
}

/** Leaves out what lies in one of the folders among them. */
function withoutCovered(paths: string[]): string[] {
  const folders = outermost(paths.filter(isFolder));
  return paths.filter((path) => folders.includes(path) || !isUnderAny(path, folders));
}

/** Puts together all that one command sees. */
export class Planner {
  readonly inside: Inside;
  readonly outside: Outside;
  readonly writes: ToolchainWrites;
  readonly #ground: Ground;
  readonly #opened = new Map<string, Opened>();
  #layers: View[] = [];

  constructor(ground: Ground, mechanism: Mechanism | undefined) {
    this.#ground = ground;
    this.inside = new Inside(ground);
    this.outside = new Outside(ground);
    this.writes = new ToolchainWrites(ground, mechanism?.mounts ? mechanism.program : undefined);
  }

  /** What every command sees, whatever it has been allowed, less the guards inside the workspace. */
  get lastingViews(): View[] {
    return [...this.outside.latest.views, ...this.#layers, ...viewsOf('writable', this.#ground.workspace.folders)];
  }

  async plan(grants: Grants): Promise<Planned> {
    const { standIns, scratch } = this.#ground;
    const found = this.inside.survey();
    const outside = this.outside.latest;
    const usual = [...outside.views, ...this.inside.views(found, grants.readOnly, grants.unkept)];
    const secrets = this.inside.secrets(found);
    const credentials = this.inside.credentials();
    const unreadable = existing([...found.unreadable, ...credentials]);
    this.#checkCount([...secrets, ...unreadable, ...found.unwritable]);

    // A secret file can be a link to a place that is hidden anyway, so it is opened like any other.
    const allowed = [...grants.readable, ...(grants.secrets ? secrets : [])];
    const isOutOfSight = (path: string) => isReplaced(viewOf(usual, path)) || isUnderAny(path, credentials);
    const openable = [...new Set(allowed)].filter((path) => canBeOpened(path, this.#ground));
    const opened = this.#outermostOpened(openable.filter(isOutOfSight));
    const contents = opened.map((path) => this.#open(path));
    const shown = contents.flatMap((each) => each.shown).filter(isOutOfSight);

    // A tool that Tarn does not know works like the others once the user has opened its folder.
    const toolsFolders = opened.filter((path) => this.outside.isToolsPlace(path) && isFolder(path));
    const writes = await this.writes.over([...outside.toLayer, ...toolsFolders]);
    this.#layers = writes.views.filter(({ sight }) => sight === 'layered');
    const inSight = [...this.outside.closedAround(shown), ...usual, ...viewsOf('read-only', shown), ...writes.views];

    const isAllowed = (path: string) => allowed.includes(path);
    const secretFiles = secrets.filter((path) => !isAllowed(path));
    const deniedElsewhere = deniedOutside(this.#ground, (folder) => this.#open(folder).hidden);
    const otherHidden = [...unreadable, ...deniedElsewhere, ...contents.flatMap((each) => each.hidden)].filter(
      (path) => !isAllowed(path) && !hides(viewOf(inSight, path)),
    );
    const views = [
      ...inSight,
      ...this.#censoredViews([...secrets, ...opened].filter(isAllowed), outside.settings, grants),
      ...withoutCovered([...secretFiles, ...otherHidden]).map((path) => standIns.hide(path)),
    ];
    return {
      plan: { network: grants.network, views, scratch, entry: writes.entry },
      variables: { ...writes.variables, ...this.#npmVariables(views) },
      opened: [...new Set(grants.readable)].filter((path) => opened.includes(path) || secrets.includes(path)),
      secretFiles,
      absentRedirections: this.inside.absentRedirections(found),
    };
  }

  /** Leaves out what another of these paths shows anyway. */
  #outermostOpened(paths: string[]): string[] {
    const shows = (folder: string, path: string) =>
      folder !== path && isUnder(path, folder) && !isUnderAny(path, this.#open(folder).hidden);
    return paths.filter((path) => this.outside.isToolsPlace(path) || !paths.some((folder) => shows(folder, path)));
  }

  /** Looks at the toolchains again, and has the passwords in files that builds read redacted from now on. */
  redactSettings(): void {
    const gitConfigs = this.inside.gitFolders.map((folder) => `${folder}/config`);
    for (const file of [...gitConfigs, ...this.outside.refresh().settings])
      this.#ground.secretFiles.redactPasswordsIn(file);
  }

  #open(path: string): Opened {
    const opened = this.#opened.get(path) ?? open(path, this.#ground, this.inside);
    this.#opened.set(path, opened);
    return opened;
  }

  /** Not even a command that may read a secret file gets a provider's key. */
  #censoredViews(shownSecrets: string[], settingsFiles: string[], grants: Grants): View[] {
    const { settings, standIns, secretFiles, workspace } = this.#ground;
    const withoutKeys = redactor(settings.secrets);
    const ownFiles = existing(settings.ownFiles).filter(
      (file) => workspace.holds(file) || !hides(viewOf(this.outside.latest.views, file)),
    );
    const withKeys = [...shownSecrets, ...ownFiles].flatMap((file) => standIns.censored(file, withoutKeys) ?? []);
    // A copy of a tracked file would show as a change.
    const untracked = secretFiles.privateAmong(withKeys.map(({ path }) => path));
    const npmSettings = grants.secrets ? [] : settingsFiles.filter((file) => basename(file) === '.npmrc');
    return [
      ...withKeys.filter(({ path }) => untracked.includes(path)),
      ...npmSettings.flatMap((file) => standIns.censored(file, (text) => text.replace(NPM_LOG_IN, '')) ?? []),
    ];
  }

  /** Where a copy cannot be put in the place of ~/.npmrc, npm is pointed at it. */
  #npmVariables(views: View[]): Record<string, string> {
    const { workspace, canMount } = this.#ground;
    const { sight, source } = viewOf(views, `${workspace.home}/.npmrc`);
    return !canMount && sight === 'read-only' && source ? { NPM_CONFIG_USERCONFIG: source } : {};
  }

  #checkCount(guarded: string[]): void {
    if (guarded.length <= MOST_GUARDED) return;
    const example = this.#ground.workspace.display(guarded[MOST_GUARDED / 2] ?? '');
    throw new Error(
      `The sandbox can guard ${MOST_GUARDED} files, and more are secret or match a deny rule, such as ${example}. The user can deny their folder instead.`,
    );
  }
}
