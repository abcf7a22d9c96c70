import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { findProgram } from '../../base/find-program.ts';
import { findRepository, hooksFolder } from '../../base/git.ts';
import { isUnder, projectName, realPath } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import type { Settings } from '../../config/settings.ts';
import type { Needs } from '../../protocol/names.ts';
import { CREDENTIALS } from '../../workspace/secrets.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Shell } from '../shell/shell.ts';
import type { Sandbox } from '../shell/supervisor.ts';
import { cacheVariables, prepareCaches } from './caches.ts';
import { type Detected, detectSandbox } from './detect.ts';
import { existing, isFolder, outermost } from './existing.ts';
import type { SandboxFacts } from './facts.ts';
import { excludingVariables } from './git-excludes.ts';
import { firstDifference, gitControls, redirections, removePlanted } from './git-guards.ts';
import { explain } from './hints.ts';
import { networkSetup } from './network.ts';
import type { Plan } from './plan.ts';
import { readOnlyPaths } from './read-only.ts';
import { type DeniedPaths, STAND_IN, type Survey, surveyWorkspace } from './survey.ts';
import { TrackedFiles } from './tracked.ts';
import { temporaryVariables, withheldVariables } from './variables.ts';

/** Where people export keys.  */
const PROFILES = ['.bashrc', '.bash_profile', '.profile', '.zshrc', '.zshenv', '.zprofile', '.config/fish/config.fish'];
const SYSTEM_LINKS = ['/run/current-system', '/run/wrappers', '/run/opengl-driver', '/etc/resolv.conf'];
/** bubblewrap takes 9,000 arguments, and a mount needs three. */
const MOST_MOUNTS = 2500;

interface ConfinementParts {
  settings: Settings;
  workspace: Workspace;
  denied: DeniedPaths;
  shell(): Promise<Shell>;
  made(path: string): boolean;
}

/** Works out, before each command, the sandbox that it gets. */
export class Confinement {
  scratch: string | undefined;
  readonly #parts: ConfinementParts;
  readonly #tracked: TrackedFiles;
  #detected: Promise<Detected> | undefined;
  #prepared: Promise<Detected> | undefined;
  #kept: string[] = [];
  /** Once commands have a /tmp of their own: the folders of the true one that they see too. */
  #sharedInTmp: string[] | undefined;
  /** The workspace's own repository, as it was before any command ran. */
  #gitFolders: string[] | undefined;
  #survey: { found: Survey; until: number } | undefined;

  constructor(parts: ConfinementParts) {
    this.#parts = parts;
    this.#tracked = new TrackedFiles(() => findProgram('git', parts.settings.env, parts.workspace.root));
  }

  detect(): Promise<Detected> {
    this.#detected ??= detectSandbox(this.#parts.settings.env, this.#parts.workspace.root);
    return this.#detected;
  }

  prepare(): Promise<Detected> {
    this.#prepared ??= this.#prepare();
    return this.#prepared;
  }

  /** Turns a path as sandboxed commands see it into the true one. */
  truePath(path: string): string {
    if (!this.#sharedInTmp || !path.startsWith('/tmp/')) return path;
    if (this.#sharedInTmp.some((folder) => isUnder(path, folder))) return path;
    const inOwnTmp = this.scratch + path;
    const isOnlyTheUsers = existsSync(path) && !existsSync(inOwnTmp);
    return isOnlyTheUsers ? path : inOwnTmp;
  }

  /** In a large tree it is not made afresh for every command. */
  survey(): Survey {
    const started = Date.now();
    if (!this.#survey || started >= this.#survey.until) {
      const found = surveyWorkspace(this.#parts.workspace, this.#parts.denied);
      const took = Date.now() - started;
      this.#survey = { found, until: took < 10 ? 0 : started + 5 * took };
    }
    return this.#survey.found;
  }

  /** Undefined if the command runs unconfined. */
  async sandboxFor(needs: Needs | undefined, readOnly: boolean, command = ''): Promise<Sandbox | undefined> {
    const { mechanism } = await this.prepare();
    if (!mechanism || needs === 'unsandboxed') return undefined;
    const { workspace, settings } = this.#parts;
    const { env } = settings;
    const grants = { network: Boolean(needs?.includes('network')), secrets: Boolean(needs?.includes('secrets')) };
    const { plan, hidden, absent, guarded } = this.#plan(grants.network, grants.secrets, readOnly);
    const network = networkSetup(env, grants);
    const hiddenFiles = plan.hiddenFiles.map(([path]) => path);
    const display = (path: string) => workspace.display(path);
    const explainReadOnly = (output: string) =>
      guarded.flatMap(({ paths, explain }) =>
        paths
          .map(display)
          .filter((path) => output.includes(path))
          .map(explain),
      )[0];
    return {
      name: `${needs ?? 'default'} ${readOnly}`,
      needs,
      // A file that is replaced from outside loses the mount that covered it.
      guards: [...plan.readOnly, ...plan.hiddenFolders, ...hiddenFiles].map((path) => `${statSync(path).ino} ${path}`),
      prefix: (folder) => [mechanism.program, ...mechanism.argumentsFor(plan, folder), ...network.startUp],
      dropped: [...network.dropped, ...withheldVariables(env, grants)],
      variables: {
        ...excludingVariables({ command, hiddenFiles, workspace, env, scratch: plan.scratch }),
        ...cacheVariables(this.#caches, env, grants.network),
        ...temporaryVariables(mechanism.replacesTmp ? '/tmp' : `${plan.scratch}/tmp`),
        ...network.variables,
      },
      conclude: (output, failed) =>
        removePlanted(absent) ??
        (failed ? explainReadOnly(output) : undefined) ??
        network.explain(output) ??
        explain(output, failed, hidden.map(display)),
    };
  }

  get #caches(): string {
    return realPath(join(this.#parts.settings.data, 'caches', projectName(this.#parts.workspace.origin)));
  }

  async #prepare(): Promise<Detected> {
    const { workspace, settings, shell } = this.#parts;
    const [detected, scratch] = await Promise.all([this.detect(), shell().then(({ folder }) => folder)]);
    this.scratch = scratch;
    if (!detected.mechanism) return detected;
    const { home, root } = workspace;
    prepareCaches(this.#caches, settings.env, home);
    for (const folder of [`${scratch}/tmp`, ...(workspace.isHomeOrRoot ? settings.ownFolders : [])])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${scratch}/hidden`, STAND_IN);

    // /tmp and /run are replaced. What the work needs from there stays, and of /tmp the whole top folder that holds it.
    const needed = [
      root,
      workspace.origin,
      home,
      process.execPath,
      import.meta.dirname,
      ...(settings.env.PATH?.split(':') ?? []),
      ...SYSTEM_LINKS,
      settings.env.NODE_EXTRA_CA_CERTS ?? '',
    ].filter(existsSync);
    const kept = [...needed, ...existing(needed)].flatMap(
      (path) => /^(\/var)?\/tmp\/[^/]+|^\/run\/.+/.exec(path)?.[0] ?? [],
    );
    this.#kept = outermost(kept);
    // A copy lies among Tarn's own folders, which are hidden, and holds the repository around the workspace too.
    if (root !== workspace.origin) this.#kept.push(findRepository(root)?.top ?? root);
    if (detected.mechanism.replacesTmp) this.#sharedInTmp = [scratch, root, ...kept];
    return detected;
  }

  facts(needs: Needs | undefined): SandboxFacts {
    const { workspace, settings } = this.#parts;
    const { root } = workspace;
    const top = findRepository(root)?.top ?? root;
    return {
      inSubfolder: top !== root,
      hidesTracked: () => this.survey().unreadable.some((path) => !this.#isHidden(path)),
      hides: (path) => !needs?.includes('secrets') && this.survey().secrets.includes(path) && this.#isHidden(path),
      protectedChange: (revisions, merging) => {
        const paths = [...settings.ownFiles, hooksFolder(root), ...this.survey().unwritable].flatMap((path) =>
          path && isUnder(path, root) && existsSync(path) ? path : [],
        );
        return firstDifference(findProgram('git', settings.env, root), root, {
          revisions,
          paths,
          fromMergeBase: merging,
        });
      },
    };
  }

  #holdsKey(path: string): boolean {
    const text = smallText(path);
    return this.#parts.workspace.redact(text) !== text;
  }

  /** A copy without keys. In .npmrc, an install needs the registry's address but not the right to publish. */
  #censored(file: string): string {
    const copy = `${this.scratch}/censored-${statSync(file).ino}`;
    writeFileSync(
      copy,
      this.#parts.workspace.redact(smallText(file)).replace(/^[^=\n]*(:|^)_(auth\w*|password) *=.*$/gm, ''),
    );
    return copy;
  }

  #isHidden(file: string): boolean {
    if (this.#parts.made(file)) return false;
    return this.#tracked.untrackedAmong([file, ...this.survey().secrets]).includes(file);
  }

  #plan(network: boolean, showSecrets: boolean, readOnly: boolean) {
    const { workspace, settings } = this.#parts;
    const { root, home } = workspace;
    const { secrets, unreadable, unwritable, repositories } = this.survey();
    const scratch = this.scratch as string;
    const present = new Set(existsSync(`${home}/`) ? readdirSync(home) : []);
    const inHome = (names: string[]) =>
      names.filter((name) => present.has(name.split('/', 1)[0] ?? '')).map((name) => `${home}/${name}`);
    // A repository that the agent made in a subfolder is its own to configure or delete.
    const guarded = repositories.filter(({ top }) => isUnder(root, top) || !this.#parts.made(`${top}/.git`));
    this.#gitFolders ??= existing(
      repositories.filter(({ top }) => isUnder(root, top)).flatMap(({ gitDir, commonDir }) => [gitDir, commonDir]),
    ).filter((path) => existsSync(`${path}/HEAD`));
    const gitFolders = [
      ...this.#gitFolders,
      ...existing(guarded.map(({ gitDir }) => gitDir)).filter((path) => isUnder(path, root)),
    ];
    const writable = existing([...(readOnly ? [] : [root, ...gitFolders]), this.#caches]);
    const isWritable = (path: string) => writable.some((folder) => isUnder(path, folder));
    const protections = readOnlyPaths({
      gitControls: guarded.flatMap(gitControls),
      ownFiles: settings.ownFiles,
      denied: unwritable,
    });

    const untracked = existing(
      secrets
        .filter((file) => !file.endsWith('/.npmrc') && this.#isHidden(file))
        .flatMap((file) => [file, resolve(workspace.origin, relative(root, file))]),
    );
    const hidden = existing([...(showSecrets ? [] : untracked), ...unreadable]);
    // Not even a command that may read the project's secrets gets a provider's key.
    const withKeys = existing([...settings.ownFiles, ...untracked, ...inHome(PROFILES)]).filter(
      (file) => !hidden.includes(file) && this.#holdsKey(file) && (!isUnder(file, root) || this.#isHidden(file)),
    );
    const copies = [
      ...withKeys,
      ...existing([
        `${home}/.npmrc`,
        ...(showSecrets ? [] : secrets.filter((file) => file.endsWith('/.npmrc') && this.#isHidden(file))),
      ]),
    ].map((file): [string, string] => [file, this.#censored(file)]);
    const concealed = existing([...inHome(CREDENTIALS), ...settings.ownFolders, ...hidden]).filter(
      (path) => path !== root,
    );
    const covering = concealed.filter((path) => !isUnder(root, path) && isFolder(path));
    const uncovered = concealed.filter((path) => !covering.some((folder) => isUnder(dirname(path), folder)));
    if (uncovered.length + unwritable.length > MOST_MOUNTS)
      throw new Error(
        `The sandbox can guard ${MOST_MOUNTS} files, and more are secret or match a deny rule, such as ${workspace.display(unwritable[MOST_MOUNTS / 2] ?? uncovered.at(-1) ?? '')}. The user can deny their folder instead.`,
      );
    const plan: Plan = {
      network,
      scratch,
      writable,
      kept: this.#kept,
      readOnly: protections
        .flatMap(({ paths }) => paths)
        .filter((path) => isWritable(path) && ![...hidden, ...withKeys].includes(path)),
      hiddenFolders: uncovered.filter(isFolder),
      hiddenFiles: [
        ...uncovered.filter((path) => !isFolder(path)).map((path): [string, string] => [path, `${scratch}/hidden`]),
        ...copies,
      ],
    };
    return {
      plan,
      hidden,
      guarded: protections,
      absent: guarded.flatMap(redirections).filter((path) => !existsSync(path)),
    };
  }
}
