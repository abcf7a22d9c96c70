import { realPath } from '../base/paths.ts';
import { HIDDEN_KEY } from '../base/redact.ts';
import type { SandboxFacts } from '../exec/sandbox/facts.ts';
import { CommandLine, type ShellFacts } from './command-line.ts';
import { halfDone } from './half-done.ts';
import { firstAtRisk, rewritesRemote } from './judge-loss.ts';
import { judgePath } from './judge-path.ts';
import { judgeReading, readableByRule } from './judge-reading.ts';
import { judgeRestrictions } from './judge-restrictions.ts';
import { type Part, valuesOf, type Word } from './parse-command.ts';
import { onlyEdits, ruleFor } from './programs.ts';
import { placesNamedBy, reachOf } from './reach.ts';
import { wordsOf } from './rules.ts';
import { type Objection, type Policy, readOnly } from './verdict.ts';

export interface Surroundings extends ShellFacts {
  /** Why there is no sandbox, if there is none. */
  unconfined?: string;
  /** Set if this command will run in it. */
  sandbox?: SandboxFacts;
  /** Whether each of the command's connections will be judged as it is made. */
  isBehindProxy: boolean;
  /** The absolute paths of the workspace's secret files. */
  secrets(): string[];
  /** The absolute paths that are too large for undo to keep. */
  unkept(): Promise<string[]>;
}

export interface Judgement {
  objections: Objection[];
  effect: 'reads' | 'edits' | 'runs';
  /** The true paths that it may read, by a rule or once its objections are overruled. */
  readable?: string[];
  /** The only absolute paths that it can overwrite or delete. Undefined if it could be any. */
  reach?: string[];
}

const WOULD_WRITE_MARKER: Objection = {
  answer: 'invalid',
  reason: `${HIDDEN_KEY} stands for a key that is hidden from you, and writing it would lose the true one. Edit only the other lines`,
};

/** The words of the rule that allows a part. */
const allowedWords = ({ rules }: Policy, part: Part) => wordsOf(rules.command('allow', valuesOf(part)) ?? '');

function effectOf(line: CommandLine): Judgement['effect'] {
  if (line.onlyReads) return 'reads';
  return line.acting.every(({ words }) => onlyEdits(words)) ? 'edits' : 'runs';
}

function mayWriteUnconfined({ acting: [part] }: CommandLine): Objection {
  const words = part?.words.map(({ value = '…' }) => value).join(' ');
  return readOnly(
    `${words ? `\`${words}\`` : 'this command'}, which is not known to only read, with no sandbox to hold it`,
  );
}

function rewritingRemotes(policy: Policy, { parts }: CommandLine): Objection[] {
  return parts.flatMap((part): Objection[] => {
    const words = valuesOf(part).map((value = '') => value);
    if (!rewritesRemote(words) || rewritesRemote(allowedWords(policy, part))) return [];
    const isPlain = words.every((word) => /^[^\s']+$/.test(word));
    const remedy = isPlain ? `--allow 'run(${words.join(' ')})' allows it` : undefined;
    return [{ answer: 'ask', reason: 'it can discard history on a remote, which undo cannot restore', remedy }];
  });
}

/** With no sandbox to guard it, a rule for a program does not reach what undo cannot keep. It must give every word. */
async function riskingUnkept(policy: Policy, line: CommandLine, { unkept }: Surroundings): Promise<Objection[]> {
  const isAllowedWordForWord = (part: Part) => allowedWords(policy, part).length === part.words.length;
  const acting = line.parts.filter((part) => !line.readingOf(part) && !isAllowedWordForWord(part));
  const overwritten = line.writes.filter(({ appended }) => !appended);
  const near = placesNamedBy(line, acting, overwritten);
  const path = near.length ? firstAtRisk(await unkept(), near) : undefined;
  if (!path) return [];
  const reason = `it may change ${policy.workspace.display(path)}, which is too large for undo to keep`;
  return [{ answer: 'ask', reason }];
}

/** For where commands do not run unasked: an objection to each part that no rule allows. */
function unapproved(policy: Policy, line: CommandLine, { unconfined }: Surroundings): Objection[] {
  const reason =
    policy.mode === 'ask' ? 'ask mode needs approval for commands' : `commands need approval, since ${unconfined}`;
  const withoutRule: Objection = { answer: 'ask', reason, remedy: unconfined ? undefined : '--mode auto allows it' };
  const isAllowed = (part: Part) => !line.isFunction(part) && policy.rules.command('allow', valuesOf(part));
  const objections = line.acting
    .filter((part) => !isAllowed(part))
    .map(({ words }) => ruleFor(words))
    .map((rule): Objection => (rule ? { answer: 'ask', reason, rule } : withoutRule));

  const asInAskMode: Policy = { ...policy, mode: 'ask' };
  const isAllowedTarget = (word: Word) =>
    word.value !== undefined &&
    !word.glob &&
    line.pathsOf(word).every((path) => !judgePath(asInAskMode, 'write', path).length);
  const noRuleCovers = line.isOpaque || line.readsUnknown || !line.writes.every(isAllowedTarget);
  return noRuleCovers ? [...objections, withoutRule] : objections;
}

/** Judges one command line, part by part. `readable` are the hidden paths that the call asks to be shown. */
export async function judgeCommand(
  policy: Policy,
  around: Surroundings,
  { command, readable: asked = [] }: { command: string; readable?: string[] },
): Promise<Judgement> {
  const { mode, workspace } = policy;
  const line = new CommandLine(command, around, workspace);
  const effect = effectOf(line);
  const objections = judgeRestrictions(policy, line, around.isBehindProxy);
  if (effect !== 'reads' && command.includes(HIDDEN_KEY)) objections.push(WOULD_WRITE_MARKER);
  const reach = effect === 'reads' || mode === 'read-only' ? [] : reachOf(line);
  if (mode === 'full') return { objections, effect, reach };
  if (mode === 'read-only' && effect !== 'reads' && !around.sandbox)
    return { objections: [mayWriteUnconfined(line)], effect };

  const runsFreely = mode !== 'ask' && !around.unconfined;
  if (line.error) {
    objections.push({ answer: runsFreely ? 'invalid' : 'ask', reason: `the command cannot be parsed (${line.error})` });
  }
  const requested = asked.map((path) => realPath(workspace.absolute(path, around.cwd)));
  const reading = [
    ...judgeReading(policy, line, { runsFreely, exposedSecrets: around.unconfined ? around.secrets : undefined }),
    ...requested.flatMap((path) => judgePath(policy, 'read', path)),
  ];
  objections.push(...reading);
  const readable = [...requested, ...reading.flatMap(({ path }) => path ?? []), ...readableByRule(policy, line)];
  // Nothing can be lost or half done where nothing can be written.
  if (mode === 'read-only' || effect === 'reads') return { objections, effect, readable, reach };

  objections.push(...rewritingRemotes(policy, line));
  if (around.sandbox) objections.push(...halfDone(line.parts, around.sandbox, (value) => line.named([{ value }])));
  if (!runsFreely && !line.error) objections.push(...unapproved(policy, line, around));
  if (!around.sandbox && !objections.length) objections.push(...(await riskingUnkept(policy, line, around)));
  return { objections, effect, readable, reach };
}
