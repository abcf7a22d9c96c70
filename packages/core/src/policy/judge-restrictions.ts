// What the user's `ask` and `deny` rules say about a command. They hold in every mode.
import { findRepository } from '../base/git.ts';
import { hostOfUrl } from '../protocol/rules.ts';
import type { CommandLine } from './command-line.ts';
import { hostRestrictions } from './judge-name.ts';
import { pathRestrictions } from './judge-path.ts';
import { type Part, valuesOf, type Word } from './parse-command.ts';
import { onlyEdits } from './programs.ts';
import { readingOf } from './readers.ts';
import { type Objection, type Policy, restrictions } from './verdict.ts';

const UNCHECKABLE: Objection = {
  answer: 'ask',
  reason: 'what the command runs cannot be checked against your rules',
  remedy: 'naming the program outright allows it',
};

/** REVISION:PATH, or :STAGE:PATH. */
const IN_A_REVISION = /^(?::\d|[\w@^~{}./-]*):([^\s/:][^:\n]*)$/;

const restrictsAny = ({ rules }: Policy, kind: string) =>
  rules.patterns('deny', kind).length > 0 || rules.patterns('ask', kind).length > 0;

function onPrograms(policy: Policy, { parts, error }: CommandLine): Objection[] {
  const objections = parts.flatMap((part) =>
    restrictions(policy.rules, 'run', (effect) => policy.rules.command(effect, valuesOf(part))),
  );
  const runsUnknown = error || parts.some(({ words: [program] }) => program?.value === undefined || program.glob);
  return runsUnknown && restrictsAny(policy, 'run') ? [...objections, UNCHECKABLE] : objections;
}

function onHosts({ rules }: Policy, args: Word[], isBehindProxy: boolean): Objection[] {
  const urls = args.flatMap(({ value = '' }) => (/^[a-z+]+:\/\//i.test(value) && URL.canParse(value) ? value : []));
  const objections = urls.flatMap((url) => hostRestrictions(rules, hostOfUrl(new URL(url))));
  // The connection itself will ask.
  return isBehindProxy ? objections.filter(({ answer }) => answer === 'deny') : objections;
}

/** The files that git would take from its history, as in `git show HEAD:FILE`. They need not exist any more. */
function namedInHistory(policy: Policy, line: CommandLine): string[] {
  const words = line.parts.filter((part) => valuesOf(part)[0] === 'git').flatMap(valuesOf);
  const names = words.flatMap((word) => IN_A_REVISION.exec(word ?? '')?.[1] ?? []);
  const tops = line.folders.flatMap((folder) => findRepository(folder)?.top ?? []);
  return names.flatMap((name) => [...line.folders, ...tops].map((folder) => policy.workspace.absolute(name, folder)));
}

function onReads(policy: Policy, line: CommandLine, args: Word[]): Objection[] {
  if (!restrictsAny(policy, 'read')) return [];
  const paths = [...line.named([...args, ...line.reads]), ...namedInHistory(policy, line)];
  return paths.flatMap((path) => pathRestrictions(policy, 'read', path));
}

function onWrites(policy: Policy, line: CommandLine): Objection[] {
  if (!restrictsAny(policy, 'write')) return [];
  const editsItsArguments = ({ words }: Part) => onlyEdits(words) && !readingOf(words) && words[0]?.value !== 'git';
  const edited = line.parts.filter(editsItsArguments).flatMap(({ words }) => words.slice(1));
  const paths = [...edited, ...line.writes].flatMap((word) => line.pathsOf(word));
  return paths.flatMap((path) => pathRestrictions(policy, 'write', path));
}

export function judgeRestrictions(policy: Policy, line: CommandLine, isBehindProxy: boolean): Objection[] {
  // The words of a program such as `echo` are only text.
  const usesItsArguments = (part: Part) => !part.inner && readingOf(part.words)?.shows !== 'nothing';
  const args = line.parts.filter(usesItsArguments).flatMap(({ words }) => words.slice(1));
  return [
    ...onPrograms(policy, line),
    ...onHosts(policy, args, isBehindProxy),
    ...onReads(policy, line, args),
    ...onWrites(policy, line),
  ];
}
