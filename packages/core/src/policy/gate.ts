import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isUnder, realPath } from '../base/paths.ts';
import { userConfigFile } from '../config/folders.ts';
import type { Settings } from '../config/settings.ts';
import { Confinement } from '../exec/sandbox/confinement.ts';
import type { Shell } from '../exec/shell/shell.ts';
import type { Sandbox } from '../exec/shell/supervisor.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Access, CommandOf, EventOf, FileChange, Live, SessionInfo } from '../protocol/index.ts';
import type { Needs } from '../protocol/names.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { CommandJudge, type Judgement, type Surroundings } from './judge-command.ts';
import { isSecret, judgePath } from './judge-path.ts';
import { Rules } from './rules.ts';
import { type Objection, type Policy, readOnly, restrictions } from './verdict.ts';

export interface GateParts {
  info: SessionInfo;
  settings: Settings;
  workspace: Workspace;
  /** Nothing may be written outside the workspace, whatever the mode or the answer. */
  sealed: boolean;
  /** Undefined if nobody is there to ask. */
  ask?(request: EventOf<'approval_request'>): Promise<CommandOf<'approve'>>;
  emit(event: Live): void;
  shell(): Promise<Shell>;
  leftOut: Surroundings['leftOut'];
  /** Whether the agent itself made this file. */
  made(path: string): boolean;
}

export interface Clearance {
  /** Why the call must not run. `denied` is false if it is merely wrong. */
  refusal?: { reason: string; denied: boolean };
  effect?: Judgement['effect'];
  sandbox?: Sandbox;
}

const GRANTS: Record<string, string> = {
  network: 'it asks for the network; files stay confined',
  secrets: "it asks to read the project's secret files",
  unsandboxed: 'it asks to run outside the sandbox, with all your rights',
};

/** Every tool call passes through here. */
export class Gate {
  readonly confinement: Confinement;
  readonly #parts: GateParts;
  readonly #rules: Rules;

  constructor(parts: GateParts) {
    const { settings, workspace } = parts;
    this.#parts = parts;
    this.#rules = new Rules(settings.permissions, workspace);
    const restricted = (path: string) =>
      Boolean(this.#rules.path('deny', 'read', path) ?? this.#rules.path('ask', 'read', path));
    const linked = ['.env', '.env.local']
      .map((name) => join(workspace.root, name))
      .filter(existsSync)
      .map(realPath);
    workspace.conceals = (path) =>
      restricted(path) || (parts.info.mode !== 'full' && (isSecret(this.#policy, path) || linked.includes(path)));
    this.confinement = new Confinement({ ...parts, denied: (kind) => this.#rules.pathTest('deny', kind) });
  }

  get #policy(): Policy {
    const { info, workspace, settings } = this.#parts;
    return {
      mode: info.mode,
      rules: this.#rules,
      workspace,
      ownFolders: settings.ownFolders,
      ownFiles: settings.ownFiles,
      scratch: this.confinement.scratch,
    };
  }

  /** Judges one access, asking the user if it must. `rehearse` works out an edit without making it. */
  async clear(
    access: Access,
    call: { callId: string; name: string; subject?: string },
    rehearse?: () => Promise<FileChange | undefined>,
  ): Promise<Clearance> {
    const { objections, effect, needs } = await this.#judge(access);
    if (this.#parts.sealed) objections.push(...(await this.#leaks(access, effect)));
    const final =
      objections.find(({ answer }) => answer === 'deny') ?? objections.find(({ answer }) => answer === 'invalid');
    const reason = [...new Set((final ? [final] : objections).map((objection) => objection.reason))].join('; ');
    const { ask } = this.#parts;
    if (final?.answer === 'invalid') return { refusal: { reason, denied: false } };
    if (final || (objections.length && !ask))
      return { refusal: { reason: `${reason} (${remedyFor(final ? [final] : objections)})`, denied: true } };
    if (objections.length && ask) {
      const rules = [...new Set(objections.map(({ rule }) => rule ?? ''))];
      const always = rules.includes('')
        ? undefined
        : { rules, lasting: rules.every((rule) => /^(run|host|tool)/.test(rule)) };
      const change = access.kind === 'write' ? await rehearse?.() : undefined;
      const answer = await ask({ type: 'approval_request', ...call, access, reason, change, always });
      if (!answer.allow)
        return { refusal: { reason: `the user said no${answer.reason ? `: ${answer.reason}` : ''}`, denied: true } };
      if (answer.always && always) await this.#remember(always);
    }
    const sandbox = access.kind === 'run' && !access.job ? await this.sandboxFor(needs, access.command) : undefined;
    // An error's name in a file that has merely been read is no sign of the sandbox.
    const conclude: Sandbox['conclude'] = (output, failed) =>
      sandbox?.conclude?.(effect === 'reads' && !failed ? '' : output, failed);
    return { effect, sandbox: sandbox && { ...sandbox, conclude } };
  }

  async sandboxFor(needs?: Needs, command?: string): Promise<Sandbox | undefined> {
    const { info, sealed } = this.#parts;
    if (sealed)
      return this.confinement.sandboxFor(
        info.mode === 'full' || needs === 'unsandboxed' ? 'network+secrets' : needs,
        false,
        command,
      );
    return info.mode === 'full' ? undefined : this.confinement.sandboxFor(needs, info.mode === 'read-only', command);
  }

  async #leaks(access: Access, effect: Clearance['effect']): Promise<Objection[]> {
    const { workspace } = this.#parts;
    const { problem } = await this.confinement.prepare();
    const inside = (path: string) =>
      [workspace.root, `${this.confinement.scratch}/tmp`].some((folder) => isUnder(workspace.resolve(path), folder));
    const leaks =
      access.kind === 'tool' ||
      (access.kind === 'write' ? !inside(access.path) : problem && effect && effect !== 'reads');
    return leaks
      ? [
          {
            answer: 'deny',
            reason: 'it could write outside the copy',
            remedy: (effect && problem) || 'no mode allows it',
          },
        ]
      : [];
  }

  async #judge(access: Access): Promise<{ objections: Objection[]; effect?: Judgement['effect']; needs?: Needs }> {
    const { workspace, info } = this.#parts;
    switch (access.kind) {
      case 'read':
      case 'write':
        if (access.path.startsWith('/tmp/')) await this.confinement.prepare();
        return { objections: judgePath(this.#policy, access.kind, workspace.absolute(access.path)) };
      case 'host':
      case 'tool': {
        const what = access.kind === 'host' ? `reaching ${access.name}` : `the tool ${access.name}`;
        return { objections: this.#judgeName(access.kind, access.name, `${what} needs approval`, what) };
      }
      case 'run': {
        const shell = await this.#parts.shell();
        const job = access.job ? shell.jobs[access.job - 1] : undefined;
        const problem = info.mode === 'full' ? undefined : (await this.confinement.prepare()).problem;
        let needs = job ? job.sandbox.needs : access.needs;
        const around = {
          cwd: shell.cwd,
          defines: (name: string) => shell.defines(name),
          unconfined: problem,
          secrets: () => this.confinement.survey().secrets,
          sandbox: problem || needs === 'unsandboxed' ? undefined : this.confinement.facts(needs),
          leftOut: this.#parts.leftOut,
        };
        const judged = await new CommandJudge(this.#policy, around, access.command).judge();
        // What is typed into a program need not be bash, and may do anything.
        const typed: Objection[] =
          info.mode === 'read-only'
            ? [readOnly('typing into a job')]
            : info.mode === 'ask' || problem
              ? [{ answer: 'ask', reason: 'typing into a job needs approval' }]
              : [];
        const objections = access.job
          ? [...judged.objections.filter(({ answer }) => answer !== 'invalid'), ...typed]
          : judged.objections;
        if (!problem)
          for (const need of needs?.split('+') ?? [])
            objections.push(
              ...this.#judgeName('needs', need, GRANTS[need] ?? '', need === 'secrets' ? undefined : `"${need}"`),
            );
        if (needs && shell.cwd !== workspace.root && objections[0])
          objections[0].reason += ` (in ${realPath(shell.cwd)})`;
        // A secret that the user lets a command read must not then be hidden from it.
        if (judged.objections.some(({ secret }) => secret) && !needs && judged.effect === 'reads') needs = 'secrets';
        return { objections, effect: access.job ? 'runs' : judged.effect, needs };
      }
    }
  }

  #judgeName(kind: 'host' | 'tool' | 'needs', name: string, reason: string, forbidden?: string): Objection[] {
    const { mode } = this.#parts.info;
    const objections = restrictions(kind, (effect) => this.#rules.named(effect, kind, name));
    if (mode === 'full') return objections;
    const allowed = this.#rules.named('allow', kind, name);
    if (mode === 'read-only' && forbidden && (kind !== 'host' || !allowed)) return [readOnly(forbidden)];
    return allowed ? objections : [...objections, { answer: 'ask', reason, rule: `${kind}(${name})` }];
  }

  async #remember({ rules, lasting }: { rules: string[]; lasting: boolean }): Promise<void> {
    const { settings, workspace, emit } = this.#parts;
    settings.permissions.allow.push(...rules);
    if (!lasting) return;
    const { saveRules } = await import('../config/save.ts');
    await saveRules(userConfigFile(settings.env), workspace.origin, rules).catch((error) =>
      emit({
        type: 'notice',
        text: `The rule holds for this session only, since it could not be saved: ${messageOf(error)}`,
      }),
    );
  }
}

function remedyFor(objections: Objection[]): string {
  const flags = [...new Set(objections.map(({ rule }) => rule && `--allow '${rule}'`))];
  if (flags.every(Boolean)) return `${flags.join(' ')} allows it`;
  return objections.find(({ remedy }) => remedy)?.remedy ?? '--mode full allows it';
}
