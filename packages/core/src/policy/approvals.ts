import { userConfigFile } from '../config/folders.ts';
import type { Settings } from '../config/settings.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Access, CommandOf, EventOf, FileChange, Live } from '../protocol/index.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Refusal } from './refusal.ts';
import type { Rules } from './rules.ts';
import type { Objection } from './verdict.ts';

type Question = EventOf<'approval_request'>;
type Always = NonNullable<Question['always']>;

/** The call, the attachment or the job that wants an access. */
export type Asker = Pick<Question, 'callId' | 'name' | 'origin' | 'kind' | 'subject'>;

export interface ApprovalsOptions {
  settings: Settings;
  workspace: Workspace;
  /** Undefined if nobody is there to ask. If `withdrawn` aborts, the question is closed with a no. */
  ask?(question: Question, withdrawn?: AbortSignal): Promise<CommandOf<'approve'>>;
  emit(event: Live): void;
}

interface Request {
  access: Access;
  asker: Asker;
  /** Works out an edit without making it. */
  preview?(): Promise<FileChange | undefined>;
  withdrawn?: AbortSignal;
}

const reasonsOf = (objections: Objection[]) => [...new Set(objections.map(({ reason }) => reason))].join('; ');

const allowFlag = (rule: string) => `--allow '${rule.replaceAll("'", "'\\''")}'`;

/** Undefined unless rules would remove every objection. */
function rulesAgainst(objections: Objection[]): string[] | undefined {
  const rules = objections.flatMap(({ rule }) => rule ?? []);
  return rules.length === objections.length ? [...new Set(rules)] : undefined;
}

function remedyFor(objections: Objection[]): string {
  const rules = rulesAgainst(objections);
  if (!rules) return objections.find(({ rule, remedy }) => !rule && remedy)?.remedy ?? '--mode full allows it';
  const otherRemedies = objections.flatMap(({ remedy }) => remedy ?? []);
  return [`${rules.map(allowFlag).join(' ')} allows it`, ...otherRemedies].join('; ');
}

/** Rules for paths and for a lifted sandbox are not saved. */
function alwaysFor(objections: Objection[]): Always | undefined {
  const rules = rulesAgainst(objections);
  return rules && { rules, lasting: rules.every((rule) => /^(run|host|tool|regenerated)/.test(rule)) };
}

/** Turns objections into a decision, with the user's help if they call for it. Only this adds to the session's rules. */
export class Approvals {
  readonly #options: ApprovalsOptions;
  readonly #rules: Rules;

  constructor(options: ApprovalsOptions, rules: Rules) {
    this.#options = options;
    this.#rules = rules;
  }

  /** Whether deciding on these would put a question to the user. */
  wouldAsk(objections: Objection[]): boolean {
    return Boolean(this.#options.ask) && objections.length > 0 && objections.every(({ answer }) => answer === 'ask');
  }

  /** Undefined if there is no objection, or the user overrules them. */
  async decide(objections: Objection[], { access, asker, preview, withdrawn }: Request): Promise<Refusal | undefined> {
    if (!objections.length) return undefined;
    const denial = objections.find(({ answer }) => answer === 'deny');
    if (denial) return { kind: 'forbidden', reason: `${denial.reason} (${remedyFor([denial])})` };
    const mistake = objections.find(({ answer }) => answer === 'invalid');
    if (mistake) return { kind: 'mistake', reason: mistake.reason };
    const { ask } = this.#options;
    const reason = reasonsOf(objections);
    if (!ask) return { kind: 'unattended', reason: `${reason} (${remedyFor(objections)})` };

    const always = alwaysFor(objections);
    const change = access.kind === 'write' ? await preview?.() : undefined;
    const answer = await ask({ type: 'approval_request', ...asker, access, reason, change, always }, withdrawn);
    if (!answer.allow) {
      return { kind: 'declined', reason: answer.reason ? `the user said no: ${answer.reason}` : 'the user said no' };
    }
    if (answer.always && always) await this.#remember(always);
    return undefined;
  }

  async #remember({ rules, lasting }: Always): Promise<void> {
    const { settings, workspace, emit } = this.#options;
    this.#rules.allow(rules);
    if (!lasting) return;
    const { saveRules } = await import('../config/save.ts');
    try {
      await saveRules(userConfigFile(settings.env), workspace.origin, rules);
    } catch (error) {
      const text = `The rule holds for this session only, since it could not be saved: ${messageOf(error)}`;
      emit({ type: 'notice', text });
    }
  }
}
