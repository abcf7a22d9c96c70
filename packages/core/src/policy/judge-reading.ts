// A command that shows a file gets the answer that `read_file` would get.
import { statSync } from 'node:fs';
import picomatch from 'picomatch';
import { isUnder, realPath } from '../base/paths.ts';
import type { CommandLine } from './command-line.ts';
import { judgePath } from './judge-path.ts';
import type { Part } from './parse-command.ts';
import type { Reading } from './readers.ts';
import type { Objection, Policy } from './verdict.ts';

export interface ReadingFacts {
  /** Whether commands run unasked, since a sandbox holds them. */
  runsFreely: boolean;
  /** With no sandbox, the workspace's secret files. Undefined if a sandbox hides them. */
  exposedSecrets?(): string[];
}

/** The sandbox has its own. */
const OWN_IN_SANDBOX = /^\/((proc|dev)(\/|$)|tmp$)/;
const RG_SEES_DOTFILES = /^-\w*[ug.]|^--(hidden|unres|i?glob)/;
/** A word that is no option, or an option that takes no further word as its value. */
const STANDS_ALONE = /^([^-]|-[rnilwEFHvcosS]+$|--[\w-]+=)/;

/** The sandbox hides what needs an answer, so a question is of use only where the command would otherwise fail. */
function shownInSandbox({ workspace }: Policy, line: CommandLine, { words }: Part, reading: Reading): string[] {
  if (reading.shows !== 'content') return [];
  const args = words.slice(1);
  // A word such as the "/" of `cut -d /` names a folder only by chance.
  const isMeant = (path: string) => reading.recurses || !statSync(path).isDirectory();
  const isAboveHome = (path: string) => path !== workspace.home && isUnder(workspace.home, path);
  return [...line.named(args).filter(isMeant), ...line.globbedFolders(args)].filter((path) => !isAboveHome(path));
}

/** The secret files that a search or a pattern would take in. */
function secretsReached(
  line: CommandLine,
  { words: [program, ...args] }: Part,
  reading: Reading,
  secrets: () => string[],
): string[] {
  const globs = line.globs(args);
  if (reading.shows !== 'content' || !(reading.recurses || globs.length)) return [];
  const values = args.map(({ value = '' }) => value);
  const skipsDotfiles = program?.value === 'rg' && !values.some((value) => RG_SEES_DOTFILES.test(value));

  // Only if no option takes a value is it certain that the words after the pattern say where to search.
  const afterPattern = args.filter(({ value }) => !value?.startsWith('-')).slice(1);
  const namesPlaces = afterPattern.length > 0 && values.every((value) => STANDS_ALONE.test(value));
  const places = namesPlaces ? line.named(afterPattern) : [...line.named(args), ...line.folders];
  const searched = reading.recurses ? places.map(realPath) : [];

  const isMatched = (file: string) => globs.some((glob) => picomatch.isMatch(file, [glob, `${glob}/**`]));
  const isSearched = (file: string) =>
    !(skipsDotfiles && /\/\.[^/]*$/.test(file)) && searched.some((place) => isUnder(file, place));
  return secrets().filter((file) => isMatched(file) || isSearched(file));
}

export function judgeReading(
  policy: Policy,
  line: CommandLine,
  { runsFreely, exposedSecrets }: ReadingFacts,
): Objection[] {
  const judge = (path: string) => (runsFreely && OWN_IN_SANDBOX.test(path) ? [] : judgePath(policy, 'read', path));
  const judgePart = (part: Part): Objection[] => {
    const reading = part.inner ? undefined : line.readingOf(part);
    if (!reading || reading.shows === 'nothing') return [];
    if (runsFreely) return shownInSandbox(policy, line, part, reading).flatMap(judge);

    const args = part.words.slice(1);
    const paths = [...line.folders, ...line.named(args), ...line.globbedFolders(args)];
    if (exposedSecrets) paths.push(...secretsReached(line, part, reading, exposedSecrets));
    // A secret file's name is no secret.
    return paths.flatMap(judge).filter(({ secret }) => !secret || reading.shows === 'content');
  };
  return [...line.named(line.reads).flatMap(judge), ...line.parts.flatMap(judgePart)];
}

/** The true paths that the command names and a rule lets it read. */
export function readableByRule(policy: Policy, line: CommandLine): string[] {
  const { rules } = policy;
  if (!rules.patterns('allow', 'read').length) return [];
  const paths = line.named([...line.parts.flatMap(({ words }) => words), ...line.reads]).map(realPath);
  return paths.filter((path) => rules.path('allow', 'read', path) && !judgePath(policy, 'read', path).length);
}
