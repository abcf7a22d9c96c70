// The restrictions on a call as a whole: on its tool, whatever that accesses, and on the text of its command line.
import { wildcard } from '../base/wildcard.ts';
import type { Access } from '../protocol/index.ts';
import type { Rules } from './rules.ts';
import { type Objection, restrictions } from './verdict.ts';

export interface WholeCall {
  /** Every name by which a rule can mean its tool. */
  toolNames: string[];
  accesses: Access[];
}

/** A pattern with a pipe, a redirection, a variable or an opening star is about more than one program's words. */
const SPANS_PARTS = /[|;&<>]|^\*|^\w+=|\$[\w{(]/;

const evenlySpaced = (text: string) => text.replace(/\s+/g, ' ').replace(/ ?([|;&<>]) ?/g, '$1');

function matchesLine(pattern: string, command: string): boolean {
  if (!SPANS_PARTS.test(pattern)) return false;
  const text = evenlySpaced(pattern.replace(/[ :]\*$/, ''));
  // `curl * | sh` does not mean `curl x | shasum`.
  const endings = /\w$/.test(text) ? ['', ' *', '|*', ';*', '&*', '>*', ')*', '"*', "'*"] : ['*'];
  const line = evenlySpaced(command);
  return endings.some((ending) => wildcard(`*${text}${ending}`).test(line));
}

export function judgeCall(rules: Rules, { toolNames, accesses }: WholeCall): Objection[] {
  const commands = accesses.flatMap((access) => (access.kind === 'run' ? access.command : []));
  const onLine = restrictions(rules, 'run', (effect) =>
    rules.patterns(effect, 'run').find((pattern) => commands.some((command) => matchesLine(pattern, command))),
  );
  // The rules for such a tool are applied when that access is judged.
  if (accesses.some(({ kind }) => kind === 'tool')) return onLine;
  const onTool = restrictions(rules, 'tool', (effect) =>
    toolNames.map((name) => rules.tool(effect, name)).find(Boolean),
  );
  return [...onTool, ...onLine];
}
