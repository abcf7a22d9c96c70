import { isUnder, realPath } from '../base/paths.ts';
import { Confinement, type SandboxRequest } from '../exec/sandbox/confinement.ts';
import type { Shell } from '../exec/shell/shell.ts';
import type { Sandbox } from '../exec/shell/supervisor.ts';
import type { Access, FileChange } from '../protocol/index.ts';
import type { Mode, Needs } from '../protocol/names.ts';
import { Approvals, type ApprovalsOptions, type Asker } from './approvals.ts';
import { type CommandCall, Connections, hasWholeNetwork, mayConnect } from './connections.ts';
import { judgeCall, type WholeCall } from './judge-call.ts';
import { type Judgement, judgeCommand, type Surroundings } from './judge-command.ts';
import { judgeConnection } from './judge-connection.ts';
import { guardsLifted, judgeWritable } from './judge-loss.ts';
import { judgeHost, judgeTool } from './judge-name.ts';
import { judgeNeeds } from './judge-needs.ts';
import { judgePath } from './judge-path.ts';
import type { Refusal } from './refusal.ts';
import { Rules } from './rules.ts';
import { Secrecy, type SecrecyOptions } from './secrecy.ts';
import { type Objection, type Policy, readOnly } from './verdict.ts';

export interface GateOptions extends ApprovalsOptions, SecrecyOptions {
  mode(): Mode;
  /** Nothing may be written outside the workspace, whatever the mode or the answer. */
  sealed: boolean;
  shell(): Promise<Shell>;
  /** The absolute paths that are too large for undo to keep, as of the last walk. */
  unkept(): string[];
  /** Takes the first snapshot, if there is none yet. */
  ensureSnapshot(): Promise<void>;
}

export interface Clearance {
  refusal?: Refusal;
  effect?: Judgement['effect'];
  reach?: Judgement['reach'];
  /** Call it once the files have been kept, since it depends on which could not be. */
  sandbox?(): Promise<Sandbox | undefined>;
}

interface CallParts {
  /** Works out an edit without making it. */
  preview?(): Promise<FileChange | undefined>;
  onRefusal?: CommandCall['onRefusal'];
}

type Particulars = Pick<SandboxRequest, 'lifted' | 'readable' | 'onlyReads'>;

interface Findings {
  objections: Objection[];
  effect?: Judgement['effect'];
  reach?: Judgement['reach'];
  /** The paths that a command is shown if it is cleared. */
  readable?: string[];
  needs?: Needs;
  /** Those of the paths too large to keep that the command may change. */
  lifted?: string[];
}

/** Every tool call passes through here. It holds the session's rules, and nothing else changes them. */
export class Gate {
  readonly secrecy: Secrecy;
  readonly #approvals: Approvals;
  readonly #confinement: Confinement;
  readonly #connections: Connections;
  readonly #options: GateOptions;
  readonly #rules: Rules;
  /** The paths that the rules let every command read. A rule that is added later counts where a command names it. */
  readonly #alwaysReadable: string[];

  constructor(options: GateOptions) {
    const { settings, workspace, shell, made, redactFromNowOn } = options;
    this.#options = options;
    this.#rules = new Rules(settings.permissions, workspace, settings.layers);
    this.#approvals = new Approvals(options, this.#rules);
    this.#connections = new Connections({
      approvals: this.#approvals,
      objectionsTo: (destination) => judgeConnection(this.#policy, destination, options.sealed),
      keepsToItself: workspace.root !== workspace.origin,
    });
    const denied = (kind: 'read' | 'write') => this.#rules.pathTest('deny', kind);
    const deniedPlaces = (kind: 'read' | 'write') => this.#rules.places('deny', kind);
    this.secrecy = new Secrecy({
      ...options,
      policy: () => this.#policy,
      withheldValues: () => this.#confinement.variables.withheld,
    });
    this.#alwaysReadable = this.#rules
      .patterns('allow', 'read')
      .map((pattern) => workspace.resolve(pattern.replace(/\/\*\*?$/, '')));
    this.#confinement = new Confinement({
      settings,
      workspace,
      shell,
      made,
      denied,
      deniedPlaces,
      secretFiles: this.secrecy.files,
      onFileVisit: (path) => this.secrecy.doubt(path),
      redactFromNowOn,
    });
  }

  restrictsReading(path: string): boolean {
    return Boolean(this.#rules.path('deny', 'read', path) ?? this.#rules.path('ask', 'read', path));
  }

  allowsReading(path: string): boolean {
    return this.#rules.path('allow', 'read', path) !== undefined;
  }

  restrictsTool(name: string): boolean {
    return Boolean(this.#rules.tool('deny', name) ?? this.#rules.tool('ask', name));
  }

  /** Applies the rules about a call as a whole. Each of its accesses must be cleared as well. */
  clearCall(call: WholeCall, asker: Asker): Promise<Refusal | undefined> {
    return this.#decideOnCall(judgeCall(this.#rules, call), call, asker);
  }

  /** Asks the user about a call because a hook wants that. */
  confirmCall(reason: string, call: WholeCall, asker: Asker): Promise<Refusal | undefined> {
    return this.#decideOnCall(
      [{ answer: 'ask', reason, remedy: 'a hook asks, so only the user can allow it' }],
      call,
      asker,
    );
  }

  #decideOnCall(objections: Objection[], { accesses }: WholeCall, asker: Asker): Promise<Refusal | undefined> {
    return this.#approvals.decide(objections, { access: accesses[0] ?? { kind: 'tool', name: asker.name }, asker });
  }

  /** Turns a path as the agent's commands see it into the true one. */
  truePath(path: string): string {
    const isConfined = this.#options.mode() !== 'full' || this.#options.sealed;
    return isConfined ? this.#confinement.truePath(path) : path;
  }

  /** Judges one access, asking the user if it must. */
  async clear(access: Access, asker: Asker, { preview, onRefusal }: CallParts = {}): Promise<Clearance> {
    const { objections, effect, reach, needs, readable, lifted } = await this.#judge(access);
    if (this.#options.sealed) objections.push(...(await this.#escapesFromCopy(access, effect)));
    const refusal = await this.#approvals.decide(objections, { access, asker, preview });
    if (refusal) return { refusal };
    for (const { secret, path } of objections) if (secret && path) this.secrecy.open(path);
    if (access.kind !== 'run' || access.job) return { effect, reach };
    const { command } = access;
    const call = { asker, command, mayConnect: mayConnect(command, effect), onRefusal };
    const sandbox = async () => {
      const planned = await this.sandboxFor(needs, call, { readable, lifted, onlyReads: effect === 'reads' });
      if (effect !== 'reads') this.secrecy.collectValuesAhead();
      return planned;
    };
    return { effect, reach, sandbox };
  }

  /** Gives a test for the absolute paths that the user has said tools make again. */
  regeneratedTest(): (path: string) => boolean {
    return this.#rules.pathTest('allow', 'regenerated');
  }

  /** Starts the searches for secrets that the first sandboxed command would otherwise wait for. */
  async surveyAhead(): Promise<void> {
    if (this.#options.mode() !== 'full') await this.#confinement.surveyAhead(() => this.secrecy.collectValuesAhead());
  }

  /** Undefined in the mode that has no sandbox. */
  async sandboxFor(needs: Needs | undefined, call: CommandCall, more: Particulars = {}): Promise<Sandbox | undefined> {
    const { sealed } = this.#options;
    const mode = this.#options.mode();
    if (mode === 'full' && !sealed) return undefined;
    const wouldLeaveCopy = sealed && (mode === 'full' || needs === 'unsandboxed');
    const sandbox = await this.#confinement.sandboxFor({
      ...more,
      command: call.command,
      needs: wouldLeaveCopy ? 'network+secrets' : needs,
      readOnly: mode === 'read-only',
      unkept: this.#unkept(),
      readable: [...this.#alwaysReadable, ...(more.readable ?? [])],
    });
    return hasWholeNetwork(sandbox.needs) ? sandbox : { ...sandbox, connections: this.#connections.guardFor(call) };
  }

  close(): Promise<void> {
    this.secrecy.close();
    return this.#confinement.close();
  }

  #unkept(): string[] {
    const { workspace, mode, unkept } = this.#options;
    // A copy is thrown away anyway. Nothing of a whole home folder is kept, which matters if commands run there unasked.
    const isCopy = workspace.root !== workspace.origin;
    return isCopy || (workspace.isHomeOrRoot && mode() !== 'auto') ? [] : unkept();
  }

  /** The paths too large to keep that a command asks to change. The model may name them from either folder. */
  async #lifted(asked: string[] | undefined, cwd: string): Promise<string[]> {
    const { workspace, mode, ensureSnapshot } = this.#options;
    if (!asked?.length || mode() === 'full' || mode() === 'read-only') return [];
    await ensureSnapshot();
    const paths = asked.flatMap((path) => [workspace.absolute(path, cwd), workspace.absolute(path)]);
    return guardsLifted(this.#unkept(), paths);
  }

  get #policy(): Policy {
    const { mode, workspace, settings } = this.#options;
    return {
      mode: mode(),
      rules: this.#rules,
      workspace,
      ownFolders: settings.ownFolders,
      ownFiles: settings.ownFiles,
      secretFiles: this.secrecy.files,
      sandbox: this.#confinement,
    };
  }

  async #escapesFromCopy(access: Access, effect: Clearance['effect']): Promise<Objection[]> {
    const { workspace } = this.#options;
    const { problem: noSandbox } = await this.#confinement.prepare();
    const denied = (remedy: string): Objection[] => [
      { answer: 'deny', reason: 'it could write outside the copy', remedy },
    ];
    if (access.kind === 'tool') return denied('no mode allows it');
    if (access.kind === 'write') {
      const writable = [workspace.root, `${this.#confinement.scratch}/tmp`];
      const isInside = writable.some((folder) => isUnder(workspace.resolve(access.path), folder));
      return isInside ? [] : denied('no mode allows it');
    }
    return noSandbox && effect && effect !== 'reads' ? denied(noSandbox) : [];
  }

  async #judge(access: Access): Promise<Findings> {
    switch (access.kind) {
      case 'read':
      case 'write':
        return { objections: await this.#judgePath(access.kind, access.path) };
      case 'host':
        return { objections: judgeHost(this.#policy, access) };
      case 'tool':
        return { objections: judgeTool(this.#policy, access.name) };
      case 'run':
        return this.#judgeCommand(access);
    }
  }

  async #judgePath(kind: 'read' | 'write', path: string): Promise<Objection[]> {
    const { workspace, mode } = this.#options;
    // What a path elsewhere means, and whether it is open, depends on what commands see.
    const isElsewhere = !workspace.holds(workspace.resolve(path));
    if (isElsewhere && (mode() !== 'full' || this.#options.sealed)) await this.#confinement.prepareForFileTool();
    return judgePath(this.#policy, kind, workspace.absolute(path));
  }

  async #judgeCommand(access: Extract<Access, { kind: 'run' }>): Promise<Findings> {
    const shell = await this.#options.shell();
    const noSandbox = this.#options.mode() === 'full' ? undefined : (await this.#confinement.prepare()).problem;
    const job = access.job ? shell.jobs[access.job - 1] : undefined;
    const needs = job ? job.sandbox.needs : access.needs;
    const surroundings: Surroundings = {
      cwd: shell.cwd,
      defines: (name) => shell.defines(name),
      unconfined: noSandbox,
      isBehindProxy: this.#options.mode() !== 'full' && !noSandbox && !hasWholeNetwork(needs),
      secrets: () => this.#confinement.secretFiles(),
      sandbox: this.#options.mode() === 'full' ? undefined : this.#confinement.facts(needs),
      unkept: () => this.#options.ensureSnapshot().then(() => this.#unkept()),
    };
    const judged = await judgeCommand(this.#policy, surroundings, access);
    const objections = access.job ? this.#judgeTyping(judged.objections, Boolean(noSandbox)) : judged.objections;
    const toJudge = noSandbox ? this.#needsWithoutSandbox(access.needs) : needs;
    if (toJudge) {
      objections.push(...judgeNeeds(this.#policy, toJudge, access.command, access.job ? undefined : surroundings));
    }
    const lifted = await this.#lifted(access.writable, shell.cwd);
    objections.push(...judgeWritable(this.#policy, lifted));
    const [first] = objections;
    if (first && needs && shell.cwd !== this.#options.workspace.root) first.reason += ` (in ${realPath(shell.cwd)})`;
    return {
      objections,
      effect: access.job ? 'runs' : judged.effect,
      readable: judged.readable,
      reach: access.job ? undefined : judged.reach,
      lifted,
      needs,
    };
  }

  /** With no sandbox, the secret variables are all that a command can lack. */
  #needsWithoutSandbox(needs: Needs | undefined): Needs | undefined {
    return needs?.includes('secrets') && this.#confinement.withholdsVariables ? 'secrets' : undefined;
  }

  /** What is typed into a program need not be valid bash, and may do anything. */
  #judgeTyping(asCommand: Objection[], isUnconfined: boolean): Objection[] {
    const objections = asCommand.filter(({ answer }) => answer !== 'invalid');
    const mode = this.#options.mode();
    if (mode === 'read-only') objections.push(readOnly('typing into a job'));
    else if (mode === 'ask' || isUnconfined)
      objections.push({ answer: 'ask', reason: 'typing into a job needs approval' });
    return objections;
  }
}
