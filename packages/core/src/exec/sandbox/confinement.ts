import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { projectName, realPath } from '../../base/paths.ts';
import type { Secret } from '../../base/redact.ts';
import type { Needs } from '../../protocol/names.ts';
import type { Shell } from '../shell/shell.ts';
import { NO_SANDBOX, type Sandbox } from '../shell/supervisor.ts';
import { confined } from './confined.ts';
import { type Detected, detectSandbox } from './detect.ts';
import { explainUnconfined } from './explain/explain.ts';
import { aboutVariables } from './explain/hidden.ts';
import { factsOf, type SandboxFacts } from './facts.ts';
import type { Ground } from './ground.ts';
import type { Mechanism } from './plan.ts';
import { Planner } from './planner.ts';
import { markAsUsed, pruneBeside } from './project-store.ts';
import { isCommandsOwn, isInSight, truePath } from './same-view.ts';
import { SecretsElsewhere } from './secrets-elsewhere.ts';
import { StandIns } from './stand-ins.ts';
import { type SecretVariables, sortVariables } from './withheld.ts';

type ConfinementParts = Omit<Ground, 'standIns' | 'scratch' | 'store' | 'canMount' | 'toldOf'> & {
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
  /** True paths that the user has let it read. */
  readable?: string[];
  /** What is too large for undo to keep, and the part of that which the user has let it change. */
  unkept?: string[];
  lifted?: string[];
}

interface Prepared extends Detected {
  ground: Ground;
  planner: Planner;
  elsewhere: SecretsElsewhere;
  secretVariables: string[];
}

const grantsSecrets = (needs: Needs | undefined) => Boolean(needs?.includes('secrets'));

/** Works out, before each command, the sandbox that it gets. */
export class Confinement {
  readonly #parts: ConfinementParts;
  #preparing: Promise<Prepared> | undefined;
  #prepared: Prepared | undefined;
  #variables: SecretVariables | undefined;

  constructor(parts: ConfinementParts) {
    this.#parts = parts;
  }

  /** The session's temporary folder, if it has one yet. */
  get scratch(): string | undefined {
    return this.#prepared?.ground.scratch;
  }

  get variables(): SecretVariables {
    this.#variables ??= sortVariables(this.#parts.settings);
    return this.#variables;
  }

  /** Whether there is any variable that `needs: "secrets"` would give. */
  get withholdsVariables(): boolean {
    return Boolean(this.#prepared?.secretVariables.length);
  }

  /** Gives the reason why there is no sandbox, if there is none. Until this has run, all else answers as if there were none. */
  async prepare(): Promise<{ problem?: string }> {
    const { problem, planner } = await this.#ready();
    planner.outside.refresh();
    await planner.inside.hearOfChanges();
    return { problem };
  }

  /** Begins to survey the workspace in the background. A failure there comes up again in the next survey. */
  async surveyAhead(afterwards: () => void): Promise<void> {
    const { planner } = await this.#ready();
    planner.inside.lookAhead().then(afterwards, () => {});
  }

  /** For a file tool that reaches outside the workspace, where it may meet a toolchain's settings. */
  async prepareForFileTool(): Promise<void> {
    (await this.#ready()).planner.redactSettings();
  }

  /** Turns a path as sandboxed commands see it into the true one. */
  truePath(path: string): string {
    return this.#prepared?.mechanism ? truePath(this.#prepared.planner.lastingViews, path) : path;
  }

  /** Whether every sandboxed command can read all that is at this true path, secret files apart. */
  shows(path: string): boolean {
    if (!this.#prepared?.mechanism) return false;
    return this.isCommandsOwn(path) || isInSight(this.#prepared.planner.lastingViews, path);
  }

  isCommandsOwn(path: string): boolean {
    return this.#prepared !== undefined && isCommandsOwn(this.#prepared.ground, path);
  }

  /** The workspace's files that a search must not show if there is no sandbox to hide them. */
  secretFiles(): string[] {
    if (!this.#prepared) return [];
    const { inside } = this.#prepared.planner;
    const found = inside.survey();
    return [...found.secretByName, ...inside.secretsAmong(found), ...found.unreadable];
  }

  /** Undefined if the command would not run in a sandbox. */
  facts(needs: Needs | undefined): SandboxFacts | undefined {
    if (!this.#prepared?.mechanism || needs === 'unsandboxed') return undefined;
    return factsOf(this.#prepared.ground, this.#prepared.planner.inside, grantsSecrets(needs));
  }

  async sandboxFor(request: SandboxRequest): Promise<Sandbox> {
    const prepared = await this.#ready();
    const { cwd } = await this.#parts.shell();
    await prepared.planner.inside.hearOfChanges();
    prepared.planner.redactSettings();
    if (grantsSecrets(request.needs) || request.needs === 'unsandboxed') this.#redactGrantedSecrets(prepared);
    const sandbox = await sandboxOrNone(prepared, request, cwd);
    const isConfined = prepared.mechanism && request.needs !== 'unsandboxed';
    const occasion = { cwd, views: isConfined ? prepared.planner.lastingViews : [] };
    prepared.elsewhere.followCommand(request.command, !request.onlyReads, occasion);
    return {
      ...sandbox,
      conclude(output, failed) {
        prepared.elsewhere.followOutput(output, occasion);
        return sandbox.conclude?.(output, failed);
      },
    };
  }

  async close(): Promise<void> {
    this.#prepared?.planner.inside.close();
    await this.#prepared?.ground.standIns.remove();
  }

  /** They are granted to a program, not to the model. It may print them, or leave them in the shell's variables. */
  #redactGrantedSecrets({ planner: { inside } }: Prepared): void {
    const { secretFiles, redactFromNowOn } = this.#parts;
    for (const file of inside.secretsAmong(inside.survey())) secretFiles.redactSecretsOf(file);
    redactFromNowOn(this.variables.withheld);
  }

  #ready(): Promise<Prepared> {
    this.#preparing ??= this.#prepare();
    return this.#preparing;
  }

  async #prepare(): Promise<Prepared> {
    const { workspace, settings, shell, redactFromNowOn } = this.#parts;
    const [detected, { folder: scratch }] = await Promise.all([detectSandbox(settings.env, workspace.root), shell()]);
    const canMount = detected.mechanism?.mounts ?? false;
    const store = realPath(join(settings.data, 'caches', projectName(workspace.origin)));
    // In a workspace that holds Tarn's own folders, they can be closed only if they exist.
    const folders = [`${scratch}/tmp`, store, ...(workspace.isHomeOrRoot ? settings.ownFolders : [])];
    if (detected.mechanism) {
      for (const folder of folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
      pruneBeside(store);
    }

    const { variables } = this;
    redactFromNowOn(variables.passedOn);
    const ground = {
      ...this.#parts,
      scratch,
      store,
      canMount,
      standIns: new StandIns(scratch, canMount),
      toldOf: new Set<string>(),
    };
    const planner = new Planner(ground, detected.mechanism);
    const elsewhere = new SecretsElsewhere(ground, planner.inside);
    this.#prepared = { ...detected, ground, planner, elsewhere, secretVariables: variables.names };
    return this.#prepared;
  }
}

async function sandboxOrNone(prepared: Prepared, request: SandboxRequest, cwd: string): Promise<Sandbox> {
  if (!prepared.mechanism) return withoutSandbox(prepared, request);
  if (request.needs === 'unsandboxed') return lifted(prepared, request, cwd);
  markAsUsed(prepared.ground.store);
  return sandboxed(prepared, prepared.mechanism, request, cwd);
}

/** With no sandbox, secret variables are still withheld. */
function withoutSandbox(prepared: Prepared, { command, needs }: SandboxRequest): Sandbox {
  const { planner, secretVariables } = prepared;
  // Looking for the workspace's secret files has the passwords in the others redacted.
  planner.inside.secretsAmong(planner.inside.survey());
  const withheld = grantsSecrets(needs) ? [] : secretVariables;
  const conclude: Sandbox['conclude'] = (output, failed) => {
    const remarks = [aboutBlockedSandbox(prepared), aboutVariables({ command, output, failed, withheld })];
    return remarks.filter(Boolean).join('\n') || undefined;
  };
  return withheld.length
    ? { ...NO_SANDBOX, name: 'without secrets', dropped: withheld, conclude }
    : { ...NO_SANDBOX, conclude };
}

/** The first message could only say that a sandbox is installed. This corrects it, once. */
function aboutBlockedSandbox({ isBlocked, problem = '', ground }: Prepared): string | undefined {
  if (!isBlocked || ground.toldOf.has(problem)) return undefined;
  ground.toldOf.add(problem);
  return `Commands run with all the user's rights, since ${problem}.`;
}

function lifted({ planner, ground }: Prepared, { command }: SandboxRequest, cwd: string): Sandbox {
  return {
    ...NO_SANDBOX,
    conclude(output) {
      planner.writes.expectChanges();
      return explainUnconfined({ command, output, cwd, workspace: ground.workspace, views: planner.lastingViews });
    },
  };
}

async function sandboxed(
  prepared: Prepared,
  mechanism: Mechanism,
  request: SandboxRequest,
  cwd: string,
): Promise<Sandbox> {
  const { planner, ground, secretVariables } = prepared;
  const { command, needs, readOnly = false, onlyReads = false, readable = [], lifted = [] } = request;
  const unkept = request.unkept?.filter((path) => !lifted.includes(path)) ?? [];
  const secrets = grantsSecrets(needs);
  const planned = await planner.plan({
    network: Boolean(needs?.includes('network')),
    secrets,
    readOnly,
    readable,
    unkept,
  });
  const sandbox = confined(ground, mechanism, planned, {
    command,
    cwd,
    onlyReads,
    withheld: secrets ? [] : secretVariables,
  });
  return {
    ...sandbox,
    name: JSON.stringify([needs, readOnly, planned.opened, lifted]),
    needs,
    // The whole list is one guard too, since a sandbox with more of these mounts will not do either.
    guards: [...sandbox.guards, JSON.stringify(unkept)],
    conclude(output, failed) {
      const remark = sandbox.conclude(output, failed);
      if (!failed) return remark;
      // The user may now install what was missing.
      planner.writes.expectChanges();
      return [planner.writes.explainFailure(command), remark].filter(Boolean).join('\n') || undefined;
    },
  };
}
