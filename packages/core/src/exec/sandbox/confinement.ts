import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findProgram } from '../../base/find-program.ts';
import { findRepository, hooksFolder } from '../../base/git.ts';
import { isUnder, projectName, realPath } from '../../base/paths.ts';
import type { Secret } from '../../base/redact.ts';
import type { Needs } from '../../protocol/names.ts';
import { findSecrets } from '../../workspace/secrets/find.ts';
import { vendorTokensIn } from '../../workspace/secrets/scanner.ts';
import { secretVariables } from '../../workspace/secrets/variables.ts';
import type { Shell } from '../shell/shell.ts';
import { NO_SANDBOX, type Sandbox } from '../shell/supervisor.ts';
import { type Detected, detectSandbox } from './detect.ts';
import { aboutVariables, explain, explainUnconfined } from './explain.ts';
import type { SandboxFacts } from './facts.ts';
import { excludingVariables } from './git-excludes.ts';
import { firstDifference, removePlanted } from './git-guards.ts';
import type { Ground } from './ground.ts';
import { hides, isReplaced, type Mechanism, privatePath, type View, viewOf } from './plan.ts';
import { Planner } from './planner.ts';
import { holdsCommandsOwn } from './private-files.ts';
import { StandIns } from './stand-ins.ts';

/** Tarn's processes and devices are not the sandbox's, and what lies beside a project in /tmp is no part of the system. */
const NOT_THE_SAME_OUTSIDE = /^\/(proc(\/(\d+|kcore))?$|proc\/\d+\/|dev(\/|$)|(var\/)?tmp\/)/;
const PROXIES = /^(https?|all)_proxy$/i;
/** File times come from a coarser clock than `Date.now()`. */
const CLOCK_TICK_MS = 10;

type ConfinementParts = Pick<Ground, 'settings' | 'workspace' | 'denied' | 'secretFiles' | 'made'> & {
  shell(): Promise<Shell>;
  redactFromNowOn(secrets: Secret[]): void;
};

export interface SandboxRequest {
  command: string;
  needs?: Needs;
  /** The workspace is read-only too. */
  readOnly?: boolean;
  /** Whether the command is known to write nothing. */
  onlyReads?: boolean;
  /** Absolute paths that the user has let it read. */
  readable?: string[];
  /** What is too large for undo to keep, and the part of that which the user has let it change. */
  unkept?: string[];
  lifted?: string[];
}

interface Prepared extends Pick<Detected, 'mechanism' | 'problem'> {
  ground: Ground;
  planner: Planner;
  /** The names of the variables that look secret. */
  secretNames: string[];
}

/** Works out, before each command, the sandbox that it gets. */
export class Confinement {
  readonly #parts: ConfinementParts;
  #preparing: Promise<Prepared> | undefined;
  #prepared: Prepared | undefined;
  /** What the last sandboxed command saw. */
  #lastViews: View[] | undefined;

  constructor(parts: ConfinementParts) {
    this.#parts = parts;
  }

  /** The session's temporary folder, if it has one yet. */
  get scratch(): string | undefined {
    return this.#prepared?.ground.scratch;
  }

  /** Gives the reason why there is no sandbox, if there is none. */
  async prepare(): Promise<{ problem?: string }> {
    const { problem, planner } = await this.#ready();
    planner.redactSettings();
    return { problem };
  }

  /** Turns a path as sandboxed commands see it into the true one. */
  truePath(path: string): string {
    if (!this.#prepared?.mechanism) return path;
    const view = viewOf(this.#views(this.#prepared), path);
    const own = privatePath(view, path);
    if (!own) return path;
    const { home } = this.#parts.workspace;
    if (view.sight === 'private' && view.path !== home) {
      const isOnlyTheUsers = existsSync(path) && !holdsCommandsOwn(view, path);
      return isOnlyTheUsers ? path : own;
    }
    // Of the home folder, only what tools have downloaded. Otherwise the file tools mean the user's own.
    const isInToolsFolder = view.sight === 'layered' || /^\/(\.[^/]+|go)\/./.test(path.slice(home.length));
    return isInToolsFolder && !existsSync(path) && holdsCommandsOwn(view, path) ? own : path;
  }

  /** Whether every sandboxed command can read all that is at this true path, secret files apart. */
  shows(path: string): boolean {
    if (!this.#prepared?.mechanism) return false;
    const views = this.#views(this.#prepared);
    if (this.isCommandsOwn(path)) return true;
    if (isReplaced(viewOf(views, path)) || NOT_THE_SAME_OUTSIDE.test(path)) return false;
    return !views.some((view) => view.sight !== 'stand-in' && hides(view) && isUnder(view.path, path));
  }

  /** Whether this true path lies where commands' private writes are kept. */
  isCommandsOwn(path: string): boolean {
    return this.#prepared !== undefined && isUnder(path, this.#prepared.ground.store);
  }

  /** The workspace's files that a search must not show if there is no sandbox to hide them. */
  secretFiles(): string[] {
    const inside = this.#prepared?.planner.inside;
    const found = inside?.survey();
    return inside && found ? [...found.secretByName, ...inside.secretsAmong(found), ...found.unreadable] : [];
  }

  async sandboxFor(request: SandboxRequest): Promise<Sandbox> {
    const prepared = await this.#ready();
    const { cwd } = await this.#parts.shell();
    prepared.planner.redactSettings();
    if (!prepared.mechanism) return this.#withoutSandbox(prepared, request);
    if (request.needs === 'unsandboxed') return this.#lifted(prepared, request, cwd);
    return this.#confined(prepared, prepared.mechanism, request, cwd);
  }

  facts(needs: Needs | undefined): SandboxFacts | undefined {
    if (!this.#prepared?.mechanism || needs === 'unsandboxed') return undefined;
    const { inside } = this.#prepared.planner;
    const { workspace, settings, secretFiles } = this.#parts;
    const { root } = workspace;
    return {
      inSubfolder: (findRepository(root)?.top ?? root) !== root,
      hidesTracked: () => {
        const { unreadable } = inside.survey();
        return secretFiles.privateAmong(unreadable).length < unreadable.length;
      },
      hides: (path) => !needs?.includes('secrets') && inside.secretsAmong(inside.survey()).includes(path),
      protectedChange: (revisions, fromMergeBase) => {
        const candidates = [...settings.ownFiles, hooksFolder(root) ?? '', ...inside.survey().unwritable];
        const paths = candidates.filter((path) => isUnder(path, root) && existsSync(path));
        return firstDifference(findProgram('git', settings.env, root), root, { revisions, paths, fromMergeBase });
      },
    };
  }

  #views({ planner }: Prepared): View[] {
    const layers = this.#lastViews?.filter(({ sight }) => sight === 'layered') ?? [];
    return [...planner.outside.current.views, ...layers, { path: this.#parts.workspace.root, sight: 'writable' }];
  }

  #ready(): Promise<Prepared> {
    this.#preparing ??= this.#prepare();
    return this.#preparing;
  }

  async #prepare(): Promise<Prepared> {
    const { workspace, settings, shell } = this.#parts;
    const { env } = settings;
    const [detected, { folder: scratch }] = await Promise.all([detectSandbox(env, workspace.root), shell()]);
    const canMount = detected.mechanism?.mounts ?? false;
    const store = realPath(join(settings.data, 'caches', projectName(workspace.origin)));
    // In a workspace that holds Tarn's own folders, they can be closed only if they exist.
    const folders = [`${scratch}/tmp`, ...(workspace.isHomeOrRoot ? settings.ownFolders : [])];
    for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });

    const ground = { ...this.#parts, scratch, store, canMount, standIns: new StandIns(scratch, canMount) };
    const holdingTokens = Object.keys(env).filter((name) => vendorTokensIn(env[name] ?? '').length);
    const secretNames = [...new Set([...secretVariables(env), ...holdingTokens])];
    // A registry's address stays, with the password in it.
    const passedOn = Object.entries(env).filter(([name, value]) => !secretNames.includes(name) && value?.includes('@'));
    this.#parts.redactFromNowOn(passedOn.flatMap(([, value = '']) => findSecrets(value, 'code')));
    this.#prepared = { ...detected, ground, secretNames, planner: new Planner(ground, detected.mechanism) };
    return this.#prepared;
  }

  /** With no sandbox, secret variables are still withheld. */
  #withoutSandbox({ secretNames }: Prepared, { command, needs }: SandboxRequest): Sandbox {
    const mayHaveSecrets = needs === 'unsandboxed' || needs?.includes('secrets');
    if (mayHaveSecrets || !secretNames.length) return NO_SANDBOX;
    return {
      ...NO_SANDBOX,
      name: 'without secrets',
      dropped: secretNames,
      conclude: (output, failed) => aboutVariables({ command, output, failed, withheld: secretNames }),
    };
  }

  #lifted(prepared: Prepared, { command }: SandboxRequest, cwd: string): Sandbox {
    const { workspace } = this.#parts;
    return {
      ...NO_SANDBOX,
      conclude: (output) => {
        prepared.planner.writes.expectChanges();
        return explainUnconfined({ command, output, cwd, workspace, views: this.#views(prepared) });
      },
    };
  }

  async #confined(prepared: Prepared, mechanism: Mechanism, request: SandboxRequest, cwd: string): Promise<Sandbox> {
    const { planner, ground, secretNames } = prepared;
    const { workspace, settings, scratch, standIns } = ground;
    const { env } = settings;
    const { command, needs, readOnly = false, onlyReads = false, readable = [], lifted = [] } = request;
    const unkept = request.unkept?.filter((path) => !lifted.includes(path)) ?? [];
    const network = Boolean(needs?.includes('network'));
    const secrets = Boolean(needs?.includes('secrets'));
    const planned = await planner.plan({ network, secrets, readOnly, readable, unkept });
    const { plan, secretFiles } = planned;
    const { views } = plan;
    this.#lastViews = views;

    const withheld = secrets ? [] : secretNames;
    const proxies = network ? [] : Object.keys(env).filter((name) => PROXIES.test(name));
    const replacedFiles = views.filter((view) => view.sight === 'closed' || view.source).map(({ path }) => path);
    const temporary = mechanism.mounts ? '/tmp' : `${scratch}/tmp`;
    const startedAt = Date.now() - CLOCK_TICK_MS;
    let isFirstLook = true;
    return {
      name: JSON.stringify([needs, readOnly, planned.opened, lifted]),
      needs,
      // The whole list is one guard too, since a sandbox with more of these mounts will not do either.
      guards: [...views.map((view) => guardFor(view, views)), JSON.stringify(unkept)],
      prefix: (folder) => [...(plan.entry ?? []), mechanism.program, ...mechanism.argumentsFor(plan, folder)],
      dropped: [...proxies, ...withheld],
      variables: {
        ...excludingVariables({ command, hiddenFiles: replacedFiles, workspace, env, scratch }),
        ...planned.variables,
        TMPDIR: temporary,
        TMP: temporary,
        TEMP: temporary,
      },
      lookingOnly: [mechanism.program, ...mechanism.lookingOnly],
      hasFolder: (folder) => hasFolder(views, folder),
      conclude: (output, failed) => {
        if (failed) planner.writes.expectChanges();
        const touched = standIns.takeTouched();
        const run = {
          command,
          output,
          failed,
          onlyReads,
          startedAt,
          cwd,
          workspace,
          views,
          secretFiles,
          withheld,
          touched,
        };
        // By the time of a later look at a job's output, the user may have made such files, and the command is old news.
        if (!isFirstLook) return explain({ ...run, command: '' });
        isFirstLook = false;
        return removePlanted(planned.absentRedirections) ?? explain(run);
      },
    };
  }
}

/** A file that is replaced from outside loses the mount that covered it, so its inode is part of what is guarded. */
function guardFor(view: View, views: View[]): string {
  const { path, sight, source } = view;
  const coversNothing = sight === 'closed' && hides(viewOf(views, dirname(path)));
  const inode = coversNothing ? '' : statSync(path, { throwIfNoEntry: false })?.ino;
  return `${sight} ${inode} ${path} ${source}`;
}

function hasFolder(views: View[], folder: string): boolean {
  const view = viewOf(views, folder);
  const own = privatePath(view, folder);
  if (own && existsSync(own)) return true;
  return hides(view) ? views.some(({ path }) => isUnder(path, folder)) : existsSync(folder);
}
