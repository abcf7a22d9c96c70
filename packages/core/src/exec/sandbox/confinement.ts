import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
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
import type { SandboxFacts } from './facts.ts';
import { explain } from './hints.ts';
import type { Plan } from './plan.ts';
import {
  type DeniedPaths,
  firstDifference,
  gitControls,
  STAND_IN,
  type Survey,
  surveyWorkspace,
  trackedAmong,
} from './survey.ts';

/** Where people export keys.  */
const PROFILES = ['.bashrc', '.bash_profile', '.profile', '.zshrc', '.zshenv', '.zprofile', '.config/fish/config.fish'];
const SYSTEM_LINKS = ['/run/current-system', '/run/wrappers', '/run/opengl-driver', '/etc/resolv.conf'];
const TOKENS =
  /^(AWS_(SECRET_ACCESS_KEY|SESSION_TOKEN)|(GH|GITHUB|GITLAB|NPM|NODE_AUTH|HF|VAULT|CARGO_REGISTRY)_TOKEN)$/;
const STAGES = /\bgit\b.*\b(add|stash|clean)\b/s;
/** bubblewrap takes 9,000 arguments, and a mount needs three. */
const MOST_MOUNTS = 2500;
const PROXIES = /^(https?|all)_proxy$/i;

const existing = (paths: string[]) => [
  ...new Set([...new Set(paths)].filter((path) => isAbsolute(path) && existsSync(path)).map(realPath)),
];
const isFolder = (path: string) => statSync(path).isDirectory();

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
  readonly #tracked = new Map<string, boolean>();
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
    const [network = false, secrets = false] = ['network', 'secrets'].map((need) => needs?.includes(need));
    const { plan, hidden, absent } = this.#plan(network, secrets, readOnly);
    const dropped = Object.keys(settings.env).filter(
      (name) => (!network && PROXIES.test(name)) || (!secrets && TOKENS.test(name)),
    );
    const temporary = mechanism.replacesTmp ? '/tmp' : `${plan.scratch}/tmp`;
    return {
      name: `${needs ?? 'default'} ${readOnly}`,
      needs,
      // A file that is replaced from outside loses the mount that covered it.
      guards: [...plan.readOnly, ...plan.hiddenFolders, ...plan.hiddenFiles.map(([path]) => path)].map(
        (path) => `${statSync(path).ino} ${path}`,
      ),
      prefix: (folder) => [mechanism.program, ...mechanism.argumentsFor(plan, folder)],
      dropped,
      variables: {
        ...(STAGES.test(command) && this.#excluding(plan)),
        ...cacheVariables(this.#caches, settings.env, network),
        TMPDIR: temporary,
        TMP: temporary,
        TEMP: temporary,
      },
      conclude(output, failed) {
        const planted = absent.filter(existsSync);
        for (const path of planted) rmSync(path, { recursive: true, force: true });
        if (planted.length) return `${planted.join(', ')} would change git's configuration, and has been removed.`;
        return explain(
          output,
          failed,
          plan,
          hidden.map((path) => workspace.display(path)),
        );
      },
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
    this.#kept = [...new Set(kept)].filter(
      (path, _, all) => !all.some((other) => other !== path && isUnder(path, other)),
    );
    // A copy lies among Tarn's own folders, which are hidden, and holds the repository around the workspace too.
    if (root !== workspace.origin) this.#kept.push(findRepository(root)?.top ?? root);
    if (detected.mechanism.replacesTmp) this.#sharedInTmp = [scratch, root, ...kept];
    return detected;
  }

  /** Has git pass over the hidden files, or it would commit their stand-ins, and a checkout would later overwrite them. */
  #excluding({ hiddenFiles, scratch }: Plan): Record<string, string> {
    const { workspace, settings } = this.#parts;
    const top = findRepository(workspace.root)?.top ?? workspace.root;
    const patterns = hiddenFiles
      .filter(([path]) => isUnder(path, top))
      .map(([path]) => path.slice(top.length).replace(/[*?[\\ ]/g, '\\$&'));
    if (!patterns.length) return {};
    const named = /^\s*excludesfile\s*=\s*"?([^"\n]+)/im.exec(smallText(`${workspace.home}/.gitconfig`))?.[1]?.trim();
    writeFileSync(
      `${scratch}/excludes`,
      [smallText(workspace.absolute(named ?? '~/.config/git/ignore')), ...patterns].join('\n'),
    );
    const n = Number(settings.env.GIT_CONFIG_COUNT ?? 0);
    return {
      GIT_CONFIG_COUNT: `${n + 1}`,
      [`GIT_CONFIG_KEY_${n}`]: 'core.excludesFile',
      [`GIT_CONFIG_VALUE_${n}`]: `${scratch}/excludes`,
    };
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
        return firstDifference(findProgram('git', settings.env, root), root, revisions, paths, merging);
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
    const { settings, workspace, made } = this.#parts;
    if (made(file)) return false;
    if (!this.#tracked.has(file)) {
      const files = [file, ...this.survey().secrets].filter((each) => !this.#tracked.has(each));
      const tracked = trackedAmong(findProgram('git', settings.env, workspace.root), files);
      for (const each of files) this.#tracked.set(each, tracked.has(each));
    }
    return !this.#tracked.get(file);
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
    const controls = guarded.flatMap(gitControls);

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
    const outermost = concealed.filter((path) => !covering.some((folder) => isUnder(dirname(path), folder)));
    if (outermost.length + unwritable.length > MOST_MOUNTS)
      throw new Error(
        `The sandbox can guard ${MOST_MOUNTS} files, and more are secret or match a deny rule, such as ${workspace.display(unwritable[MOST_MOUNTS / 2] ?? outermost.at(-1) ?? '')}. The user can deny their folder instead.`,
      );
    const plan: Plan = {
      network,
      scratch,
      writable,
      kept: this.#kept,
      readOnly: existing([...controls, ...settings.ownFiles, ...unwritable]).filter(
        (path) => isWritable(path) && ![...hidden, ...withKeys].includes(path),
      ),
      hiddenFolders: outermost.filter(isFolder),
      hiddenFiles: [
        ...outermost.filter((path) => !isFolder(path)).map((path): [string, string] => [path, `${scratch}/hidden`]),
        ...copies,
      ],
    };
    return {
      plan,
      hidden,
      absent: controls.filter((path) => /\/(commondir|config\.worktree)$/.test(path) && !existsSync(path)),
    };
  }
}
