// Commands that in the sandbox would report success with only a part of their work done.
import type { SandboxFacts } from '../exec/sandbox/facts.ts';
import type { Part } from './parse-command.ts';
import { gitCall } from './programs.ts';
import type { Objection } from './verdict.ts';

const UNSANDBOXED = 'If the task requires it, ask with needs: "unsandboxed"';
const SWITCHES =
  /^(switch (?!(-q )?-c \S+$)|checkout (?!(-q )?-b \S+$|(.* )?-- )|(merge|pull|rebase|cherry-pick|revert)( |$))/;
const STAGES = /^(add (.* )?(-A|-u|--all|\.)( |$)|commit (.* )?(-\w*a|--all)|stash( push| -|$))/;

function whyNot(words: string[], sandbox: SandboxFacts, pathsOf: (word: string) => string[]): string | undefined {
  const copied = /^(cp|rsync|install)$/.test(words[0] ?? '') ? words.slice(1, -1) : [];
  const secret = copied.find((word) => pathsOf(word).some(sandbox.hides));
  if (secret)
    return `${secret} is hidden, so a placeholder would be copied. If the task requires it, ask with needs: "secrets"`;
  const [verb = '', ...args] = gitCall(words);
  const call = [verb, ...args].join(' ');
  const operands = args.filter((arg) => arg === '-' || !arg.startsWith('-'));
  const onlyPaths = verb === 'checkout' && operands.length > 0 && operands.every((word) => pathsOf(word).length);
  if (SWITCHES.test(call) && !onlyPaths) {
    if (sandbox.inSubfolder) return `it may change files of the repository outside the workspace. ${UNSANDBOXED}`;
    const file = /^(switch|checkout|merge)$/.test(verb) && sandbox.protectedChange(operands, verb === 'merge');
    if (file) return `${file} is read-only, and git would have to change it. ${UNSANDBOXED}`;
  }
  if (sandbox.inSubfolder && /^stash( push| save| -|$)/.test(call) && !args.includes('--'))
    return 'files of the repository outside the workspace are read-only. Use git stash push -- .';
  return STAGES.test(call) && sandbox.hidesTracked()
    ? `git would take the files that a rule hides for deleted; name the files to stage. ${UNSANDBOXED}`
    : undefined;
}

/** `pathsOf` gives the existing paths that a word can mean. */
export const halfDone = (parts: Part[], sandbox: SandboxFacts, pathsOf: (word: string) => string[]): Objection[] =>
  parts.flatMap(({ words }) => {
    const why = whyNot(
      words.map(({ value = '' }) => value),
      sandbox,
      pathsOf,
    );
    return why ? { answer: 'invalid', reason: `in the sandbox ${why}` } : [];
  });
