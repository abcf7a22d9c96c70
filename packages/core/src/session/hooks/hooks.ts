import { writeFileSync } from 'node:fs';
import { shellQuote } from '../../base/shell-quote.ts';
import type { Hook } from '../../config/schema.ts';
import type { Settings } from '../../config/settings.ts';
import { discard } from '../../exec/shell/state.ts';
import type { Gate } from '../../policy/gate.ts';
import type { ToolContext } from '../../tools/tool.ts';
import type { Checkpoints } from '../../workspace/checkpoints/checkpoints.ts';
import { runAside } from '../run-aside.ts';
import type { Dialect, HookSession, Moment, Verdict } from './moment.ts';
import { tarnDialect } from './tarn-dialect.ts';

type HookContext = Pick<ToolContext, 'shell' | 'signal'> & { callId?: string };

interface HooksParts {
  hooks: Settings['hooks'];
  session: HookSession;
  gate: Gate;
  checkpoints: Checkpoints;
  notify(text: string): void;
  stopTurn(): void;
}

/** The user's commands that run at the start, for a prompt, around calls and at the end of a turn. */
export class Hooks {
  readonly #parts: HooksParts;
  #runs = 0;
  #hasStarted = false;

  constructor(parts: HooksParts) {
    this.#parts = parts;
  }

  /** Runs the hooks for the start of a session, the first time only. */
  async atStart(source: 'startup' | 'resume', context: HookContext): Promise<Verdict> {
    if (this.#hasStarted) return {};
    this.#hasStarted = true;
    return this.at({ event: 'session_start', source }, context);
  }

  /** Runs a moment's hooks in order, up to the first that objects. */
  async at(moment: Moment, context: HookContext): Promise<Verdict> {
    const verdicts: Verdict[] = [];
    for (const hook of this.#parts.hooks[moment.event]) {
      if (context.signal.aborted) break;
      const dialect = hook.claude ? (await import('./claude-dialect.ts')).claudeDialect : tarnDialect;
      if (!dialect.applies(hook, moment) || !(await this.#meetsCondition(hook, moment))) continue;
      const verdict = await this.#run(hook, dialect, moment, context);
      if (verdict.notice) this.#parts.notify(verdict.notice);
      verdicts.push(verdict);
      if (verdict.stopsTurn) {
        this.#parts.notify(`A hook has stopped the turn: ${verdict.objection}`);
        this.#parts.stopTurn();
      }
      if (verdict.objection) break;
    }
    const all = (field: 'objection' | 'question' | 'context') =>
      verdicts.flatMap((verdict) => verdict[field] || []).join('\n') || undefined;
    return { objection: all('objection'), question: all('question'), context: all('context') };
  }

  async #meetsCondition({ claude }: Hook, moment: Moment): Promise<boolean> {
    if (!claude?.onlyIf || !('call' in moment)) return true;
    const { ruleCovers } = await import('../../policy/rule-covers.ts');
    return ruleCovers(claude.onlyIf, moment.call, this.#parts.session.workspace);
  }

  /** What a hook changes counts as the agent's doing, so that undo covers it. */
  async #run(hook: Hook, dialect: Dialect, moment: Moment, context: HookContext): Promise<Verdict> {
    const { session, gate, checkpoints } = this.#parts;
    const { callId = 'hook', signal } = context;
    const shell = await context.shell();
    const inputFile = `${shell.folder}/hook-${++this.#runs}`;
    const input = dialect.input(moment, session, { callId, shellFolder: shell.cwd });
    writeFileSync(inputFile, `${JSON.stringify(input)}\n`);
    const command = `exec <${shellQuote(inputFile)}; ${dialect.script(hook, moment, session)}`;
    const recordChanges = await checkpoints.aroundCommand(callId, signal);
    try {
      const result = await runAside({ ...hook, name: 'hook', subject: hook.command, command }, gate, context);
      return dialect.verdict(hook, moment, result);
    } finally {
      await recordChanges();
      discard(inputFile);
    }
  }
}
