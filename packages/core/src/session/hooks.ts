import { writeFileSync } from 'node:fs';
import { shellQuote } from '../base/shell-quote.ts';
import type { Settings } from '../config/settings.ts';
import { discard } from '../exec/shell/state.ts';
import type { Gate } from '../policy/gate.ts';
import { wildcard } from '../policy/rules.ts';
import { editFile } from '../tools/edit-file.ts';
import type { ToolContext } from '../tools/tool.ts';
import { writeFile } from '../tools/write-file.ts';
import type { Checkpoints } from '../workspace/checkpoints/checkpoints.ts';
import { runAside } from './run-aside.ts';

type Hook = Settings['hooks']['turn_end'][number];
type HookContext = Pick<ToolContext, 'shell' | 'signal' | 'callId'>;

/** What a hook gets on its stdin. */
export interface HookInput {
  tool?: string;
  input?: unknown;
  path?: string;
  output?: string;
  answer?: string;
}

/** A hook that names one of the two usual editing tools also holds for any other tool that edits. */
function editorsStoodInFor(tool: string): string[] {
  const usual = [editFile.name, writeFile.name];
  return usual.includes(tool) ? [] : usual;
}

/** The user's commands that run before and after calls, and at the end of a turn. Each gives what the first to fail has printed. */
export class Hooks {
  readonly #hooks: Settings['hooks'];
  readonly #gate: Gate;
  readonly #checkpoints: Checkpoints;
  #runs = 0;

  constructor(hooks: Settings['hooks'], gate: Gate, checkpoints: Checkpoints) {
    this.#hooks = hooks;
    this.#gate = gate;
    this.#checkpoints = checkpoints;
  }

  aroundCall(
    when: 'before_tool' | 'after_tool',
    input: HookInput & { tool: string },
    context: HookContext,
    isEdit: boolean,
  ): Promise<string | undefined> {
    const names = [input.tool, ...(isEdit ? editorsStoodInFor(input.tool) : [])];
    const matches = (pattern: string) => names.some((name) => wildcard(pattern).test(name));
    const hooks = this.#hooks[when].filter(({ tools }) => !tools || tools.some(matches));
    return this.#runInOrder(hooks, input, context);
  }

  atTurnEnd(answer: string, context: Omit<HookContext, 'callId'>): Promise<string | undefined> {
    return this.#runInOrder(this.#hooks.turn_end, { answer }, { ...context, callId: 'hook' });
  }

  async #runInOrder(hooks: Hook[], input: HookInput, context: HookContext): Promise<string | undefined> {
    for (const hook of hooks) {
      if (context.signal.aborted) break;
      const { passed, output } = await this.#run(hook, input, context);
      if (!passed) return output || `${hook.command} failed.`;
    }
    return undefined;
  }

  /** What a hook changes counts as the agent's doing, so that undo covers it. */
  async #run(hook: Hook, input: HookInput, context: HookContext): Promise<{ passed: boolean; output: string }> {
    const shell = await context.shell();
    const inputFile = `${shell.folder}/hook-${++this.#runs}`;
    writeFileSync(inputFile, `${JSON.stringify(input)}\n`);
    const variables = `export TARN_TOOL=${shellQuote(input.tool ?? '')} TARN_PATH=${shellQuote(input.path ?? '')}`;
    const command = `${variables}; exec <${shellQuote(inputFile)}; eval ${shellQuote(hook.command)}`;
    const recordChanges = await this.#checkpoints.aroundCommand(context.callId, context.signal);
    try {
      return await runAside({ ...hook, name: 'hook', subject: hook.command, command }, this.#gate, context);
    } finally {
      await recordChanges();
      discard(inputFile);
    }
  }
}
