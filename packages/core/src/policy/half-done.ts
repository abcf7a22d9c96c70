// Commands that in the sandbox would stop, or even report success, with only a part of their work done.
import type { SandboxFacts } from '../exec/sandbox/facts.ts';
import type { Part } from './parse-command.ts';
import { gitCall } from './programs.ts';
import type { Objection } from './verdict.ts';

const UNSANDBOXED = 'If the task requires it, ask with needs: "unsandboxed"';
const COPIES = ['cp', 'rsync', 'install'];
const BRINGS_IN_COMMITS = ['merge', 'pull', 'rebase', 'cherry-pick', 'revert'];
/** These change files or refs first, and git's config last. */
const ENDS_IN_CONFIG = /^(submodule (add|deinit|absorbgitdirs)|remote (rm|remove)) /;

/** One part of a command line, with what is needed to judge it. */
interface Call {
  words: string[];
  /** git's subcommand and its arguments. Both are empty for any other program. */
  verb: string;
  args: string[];
  sandbox: SandboxFacts;
  /** The existing paths that a word can mean. */
  pathsOf(word: string): string[];
}

const operandsOf = (args: string[]) => args.filter((arg) => arg === '-' || !arg.startsWith('-'));

function copiesSecret({ words, sandbox, pathsOf }: Call): string | undefined {
  const [program = '', ...args] = words;
  const sources = COPIES.includes(program) ? args.slice(0, -1) : [];
  const secret = sources.find((word) => pathsOf(word).some(sandbox.hides));
  return (
    secret &&
    `${secret} is hidden, so a placeholder would be copied. If the task requires it, ask with needs: "secrets"`
  );
}

/** Whether it can rewrite any file of the repository, as opposed to named ones or none. */
function rewritesTree({ verb, args, pathsOf }: Call): boolean {
  if (BRINGS_IN_COMMITS.includes(verb)) return true;
  if (verb !== 'switch' && verb !== 'checkout') return false;
  const operands = operandsOf(args);
  const onlyMakesBranch = args.includes(verb === 'switch' ? '-c' : '-b') && operands.length === 1;
  const namesPaths = args.includes('--') || (operands.length > 0 && operands.every((word) => pathsOf(word).length));
  return !onlyMakesBranch && !(verb === 'checkout' && namesPaths);
}

function rewritesReadOnlyFiles(call: Call): string | undefined {
  const { verb, args, sandbox } = call;
  if (!rewritesTree(call)) return undefined;
  if (sandbox.inSubfolder) return `it may change files of the repository outside the workspace. ${UNSANDBOXED}`;
  if (!['switch', 'checkout', 'merge'].includes(verb)) return undefined;
  const file = sandbox.protectedChange(operandsOf(args), verb === 'merge');
  return file && `${file} is read-only, and git would have to change it. ${UNSANDBOXED}`;
}

function makesStash({ verb, args: [first = 'push'] }: Call): boolean {
  return verb === 'stash' && (first === 'push' || first === 'save' || first.startsWith('-'));
}

function stashesOutsideWorkspace(call: Call): string | undefined {
  if (!call.sandbox.inSubfolder || !makesStash(call) || call.args.includes('--')) return undefined;
  return 'files of the repository outside the workspace are read-only. Use git stash push -- .';
}

function stagesHiddenFiles(call: Call): string | undefined {
  const { verb, args, sandbox } = call;
  const addsAll = verb === 'add' && args.some((arg) => ['-A', '-u', '--all', '.'].includes(arg));
  const commitsAll = verb === 'commit' && args.some((arg) => /^(-\w*a|--all)/.test(arg));
  if (!(addsAll || commitsAll || makesStash(call)) || !sandbox.hidesTracked()) return undefined;
  return `git would take the files that a rule hides for deleted; name the files to stage. ${UNSANDBOXED}`;
}

function changesGitConfig({ verb, args, sandbox, pathsOf }: Call): string | undefined {
  const operands = operandsOf(args);
  const sources = verb === 'mv' ? operands.slice(0, -1) : operands;
  const movesOrRemoves = verb === 'mv' || (verb === 'rm' && !args.includes('--cached'));
  const touchesSubmodule = movesOrRemoves && sources.flatMap(pathsOf).some(sandbox.holdsRepository);
  if (!touchesSubmodule && !ENDS_IN_CONFIG.test(`${verb} ${operands.join(' ')} `)) return undefined;
  return `git's config is read-only, so git would stop half way. ${UNSANDBOXED}`;
}

const CHECKS = [copiesSecret, rewritesReadOnlyFiles, stashesOutsideWorkspace, stagesHiddenFiles, changesGitConfig];

export function halfDone(parts: Part[], sandbox: SandboxFacts, pathsOf: Call['pathsOf']): Objection[] {
  return parts.flatMap((part): Objection[] => {
    const words = part.words.map(({ value = '' }) => value);
    const [verb = '', ...args] = gitCall(words);
    const why = CHECKS.map((check) => check({ words, verb, args, sandbox, pathsOf })).find(Boolean);
    return why ? [{ answer: 'invalid', reason: `in the sandbox ${why}` }] : [];
  });
}
