// Judges a command's request to lift part of the sandbox.

import { relative } from 'node:path';
import { shellQuote } from '../base/shell-quote.ts';
import { wildcard } from '../base/wildcard.ts';
import type { Needs } from '../protocol/names.ts';
import { parseNeed } from '../protocol/rules.ts';
import type { Surroundings } from './judge-command.ts';
import { type Part, parseCommand } from './parse-command.ts';
import { matchesCommand } from './rules.ts';
import { type Objection, type Policy, readOnly, restrictions } from './verdict.ts';

type ShellFacts = Pick<Surroundings, 'cwd' | 'defines'>;

const REASONS: Record<string, string> = {
  network: 'it asks for the whole network; files stay confined',
  secrets: "it asks to read the project's secret files",
  unsandboxed: 'it asks to run outside the sandbox, with all your rights',
};

/** An ending that changes only how much of the output is shown. */
const OUTPUT_FILTER = /( +2>&1)?( *\| *(head|tail)( +(-n *|-)\d+)?)?$/;
/** A longer command would not be read in the offer of "always", and is unlikely to come again. */
const LONGEST_NAME = 200;

const withoutFilter = (command: string) => command.trim().replace(OUTPUT_FILTER, '');
const valuesOf = ({ words }: Part) => words.map(({ value }) => value);

/**
 * The text by which a rule allows this command and no other. More words would make it another command, as
 * `--receive-pack` does to `git push`, and so would another folder. Undefined if its text does not say what it runs.
 */
function nameOf(command: string, parts: Part[], shell: ShellFacts, root: string): string | undefined {
  const isLiteral = ({ words }: Part) => words.every(({ value, glob }) => value !== undefined && !glob);
  const isFunction = ({ words }: Part) => shell.defines(words[0]?.value ?? '');
  if (!parts.length || !parts.every(isLiteral) || parts.some(isFunction)) return undefined;
  const folder = relative(root, shell.cwd);
  const name = folder ? `cd ${shellQuote(folder)} && ${withoutFilter(command)}` : withoutFilter(command);
  return name.length > LONGEST_NAME || name.includes('\n') ? undefined : name;
}

/** `shell` is undefined for text that is typed into a job, whose meaning depends on that job. */
export function judgeNeeds(policy: Policy, needs: Needs, command: string, shell?: ShellFacts): Objection[] {
  const { mode, rules, workspace } = policy;
  const { parts, error } = parseCommand(command);
  const name = shell && !error ? nameOf(command, parts, shell, workspace.root) : undefined;

  return needs.split('+').flatMap((need): Objection[] => {
    const findRule = (effect: 'allow' | 'ask' | 'deny') =>
      rules.patterns(effect, 'needs').find((pattern) => {
        const { need: ruledNeed, command: ruledCommand } = parseNeed(pattern);
        if (!wildcard(ruledNeed).test(need)) return false;
        if (ruledCommand === undefined) return true;
        if (effect === 'allow') return withoutFilter(ruledCommand) === name;
        return parts.some((part) => matchesCommand(effect, ruledCommand, valuesOf(part)));
      });
    const objections = restrictions(rules, 'needs', findRule);
    if (mode === 'full') return objections;
    if (mode === 'read-only' && need !== 'secrets') return [readOnly(`"${need}"`)];
    if (findRule('allow')) return objections;
    const rule = name && `needs(${need}: ${name})`;
    const remedy = `--allow 'needs(${need})' allows it for every command`;
    return [...objections, { answer: 'ask', reason: REASONS[need] ?? '', rule, remedy }];
  });
}
