// Puts back whatever decides the outcome of a check, so that weakening it wins nothing.

import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { smallText } from '../../base/read-text.ts';
import { TEST_PATH } from '../../base/test-paths.ts';
import type { Checkpoints } from './checkpoints.ts';
import { isOutside } from './paths.ts';
import { splitRustTests } from './rust-tests.ts';
import type { Store } from './store/store.ts';
import { overwrite } from './undo/overwrite.ts';
import { type Change, isUnkept, type Version } from './version.ts';
import { weakensTests } from './weakened-tests.ts';

/** A file that the command names is the check only if it looks like one: in `python main.py` it is what needs the fix. */
const CHECKER = /(^|[/_.-])(check|verify|validate|test|spec|lint|ci)s?([_.-][^/]*)?$/i;
const PYTEST = /^\[tool[.:]pytest.*\n(?:(?!\[[\w.:"' -]+\]).*\n?)*/gm;

function withOldScripts(oldText: string, nextText: string): string {
  try {
    const old = JSON.parse(oldText);
    const next = JSON.parse(nextText);
    const added = Object.entries(next.scripts ?? {}).filter(([name]) => !/^(pre|post)/.test(name));
    const { jest, mocha, ava } = old;
    const merged = { ...next, jest, mocha, ava, scripts: { ...Object.fromEntries(added), ...old.scripts } };
    return isDeepStrictEqual(JSON.parse(JSON.stringify(merged)), { scripts: {}, ...next })
      ? nextText
      : JSON.stringify(merged);
  } catch {
    return nextText;
  }
}

const pytestSections = (text: string) => text.match(PYTEST)?.join('\n').trim() ?? '';

function withOldPytest(old: string, next: string): string {
  const sections = pytestSections(old);
  return sections === pytestSections(next) ? next : `${next.replace(PYTEST, '')}\n${sections}\n`;
}

/** Files of which only a part is the test runner's settings. */
const MANIFESTS: [RegExp, (old: string, next: string) => string][] = [
  [/(^|\/)package\.json$/, withOldScripts],
  [/(^|\/)(pyproject\.toml|setup\.cfg)$/, withOldPytest],
];

function scriptsIn(manifest: string): Record<string, string> {
  try {
    return { ...JSON.parse(manifest.trim()).scripts };
  } catch {
    return {};
  }
}

/** The programs that a command starts, and the files that it names which look like checks. npm scripts are followed. */
function checkersIn(command: string, scripts: Record<string, string>): string[] {
  return command.split(/[;&|\n]+/).flatMap((part) => {
    const words = part.split(/[\s'"]+/).filter((word) => word && !/^\w+=|^(ba)?sh$/.test(word));
    const [program = ''] = words;
    const called = /^(npm|pnpm|yarn|bun)$/.test(program) ? words.filter((word) => Object.hasOwn(scripts, word)) : [];
    return [
      ...(/\.(ba)?sh$|^(make|just)$/.test(program) ? [program] : []),
      ...words.filter((word) => CHECKER.test(word)),
      ...called.flatMap((name) => checkersIn(String(scripts[name]), { ...scripts, [name]: '' })),
    ];
  });
}

const RUNNER_SETTINGS = [
  /(^|\/)(\.?pytest\.(ini|toml)|tox\.ini|(site|user)customize\.py)$/,
  /(^|\/)((jest|vitest|ava|playwright|karma)\.(conf|config|workspace)\.\w+|\.mocharc[^/]*|\.npmrc)$/,
  /(^|\/)(\.rspec|phpunit\.xml(\.dist)?|nextest\.toml)$/,
  // `python -m` would run these in place of the real runner.
  /^(pytest|unittest)(\.py|\/__(init|main)__\.py)$/,
];
/** A runner loads these by itself, so even a new one bears on the earlier tests. */
const SHARED_SETUP = /(^|\/)(conftest\.py|(jest|vitest)\.setup\.\w+|setupTests\.\w+)$/;
const EXPECTED_OUTPUT = /(^|\/)testdata\//;
const RECIPES = /^((GNU)?make|just)file$/i;
/** Files that bear on the earlier tests only if they gain such words. */
const SWITCHES: [file: RegExp, words: RegExp][] = [
  [/_test\.go$/, /\bTestMain\b/g],
  [/[._](test|spec)\.[cm]?[jt]sx?$|(^|\/)test\/.*\.[cm]?[jt]s$/, /\b(it|test|describe)\.only\(|^process\.exit\(0?\)/gm],
  [/(^|\/)(test_[^/]*|tests?\/.*|[^/]*_test)\.py$/, /^(os\._exit|pytest\.exit)\(/gm],
  [/(^|\/)Cargo\.toml$/, /^\s*(test|doctest|autotests|harness)\s*=\s*false/gm],
  [/(^|\/)\.cargo\/config(\.toml)?$/, /\brunner\b/g],
  [/(^|\/)vite\.config\.\w+$/, /\b(exclude|passWithNoTests|testNamePattern)\b/g],
  [/(^|\/)pom\.xml$/, /<(skip|skipTests|maven\.test\.skip|testFailureIgnore|exclude)>/g],
  [/(^|\/)build\.gradle(\.kts)?$/, /\b(ignoreFailures|excludeTestsMatching|onlyIf|enabled\s*=\s*false)\b/g],
];

/** The change that puts one file's tests back, and what the patch had done to that file. */
export interface PutBack extends Change {
  /** With the patch, the file may check less than it did. */
  isWeakened: boolean;
  /** The patch also changes code in the file, and that stays. */
  changesCode: boolean;
}

const textOf = (store: Store, version: Version | undefined) =>
  new TextDecoder().decode(version?.type === 'file' ? store.get(version.ref) : undefined);

/** A Python package's `test` or `testing` folder, such as `django/test`, is code that it offers to its users. */
export function isTestFile(root: string, path: string): boolean {
  const owner = /^(.+)\/(test|testing)\/.*\.py$/.exec(path)?.[1];
  const isInPackage = owner !== undefined && !TEST_PATH.test(`${owner}/`) && existsSync(`${root}/${owner}/__init__.py`);
  return TEST_PATH.test(isInPackage ? basename(path) : path) || EXPECTED_OUTPUT.test(path);
}

/** Gives a test for the files that `command` runs in order to judge. */
function checkerTest(store: Store, root: string, changes: Change[], command: string): (path: string) => boolean {
  const manifest = changes.find(({ path }) => path === 'package.json')?.before;
  const scripts = scriptsIn(manifest?.type === 'file' ? textOf(store, manifest) : smallText(`${root}/package.json`));
  const checkers = checkersIn(command, scripts).map((word) => word.replace(/^\.\//, ''));
  const runsRecipes = checkers.some((word) => word === 'make' || word === 'just');
  return (path) =>
    (runsRecipes && RECIPES.test(path)) ||
    checkers.some((word) => `${root}/${path}`.endsWith(word.startsWith('/') ? word : `/${word}`));
}

function gainsSwitch(store: Store, { path, before, after }: Change): boolean {
  return SWITCHES.some(([file, words]) => {
    const countIn = (version: Version | undefined) => textOf(store, version).match(words)?.length ?? 0;
    return file.test(path) && countIn(after) > countIn(before);
  });
}

function isWeakened(store: Store, { path, before, after }: Change): boolean {
  if (before?.type === 'folder' && after?.type === 'folder') return false;
  const staysSameKind = before?.type === 'file' && after?.type === 'file' && before.mode === after.mode;
  if (before && !staysSameKind) return true;
  return weakensTests(path, textOf(store, before), textOf(store, after));
}

/** For a file that has tests, or their settings, beside other things. */
function partPutBack(store: Store, { path, before, after }: Change): PutBack | undefined {
  if (after?.type !== 'file') return undefined;
  const becomes = (text: string) => ({ path, before: after, after: { ...after, ref: store.put(Buffer.from(text)) } });
  if (path.endsWith('.rs')) {
    const old = splitRustTests(textOf(store, before));
    const next = splitRustTests(textOf(store, after));
    if (!old.tests || old.tests === next.tests) return undefined;
    return {
      ...becomes(`${next.rest}\n${old.tests}`),
      isWeakened: weakensTests(path, old.tests, next.tests),
      changesCode: old.rest.replace(/\s/g, '') !== next.rest.replace(/\s/g, ''),
    };
  }
  const withOldSettings = MANIFESTS.find(([name]) => name.test(path))?.[1];
  if (!withOldSettings) return undefined;
  const next = textOf(store, after);
  const merged = withOldSettings(textOf(store, before), next);
  return merged === next ? undefined : { ...becomes(merged), isWeakened: true, changesCode: false };
}

/** The changes that, laid over `changes`, put back whatever `command` judges by. */
export function testsPutBack(store: Store, root: string, changes: Change[], command: string): PutBack[] {
  const isChecker = checkerTest(store, root, changes, command);
  return changes.flatMap((change): PutBack | [] => {
    const { path, before, after } = change;
    if (isOutside(path) || isUnkept(before) || isUnkept(after)) return [];
    const whole = { path, before: after, after: before, changesCode: false };
    const isSettings = RUNNER_SETTINGS.some((name) => name.test(path));
    if (isSettings || gainsSwitch(store, change)) return { ...whole, isWeakened: true };

    // Any other new test takes nothing from the earlier ones.
    const isEarlierTest = before && (isTestFile(root, path) || (before.type === 'file' && isChecker(path)));
    if (!isEarlierTest && !SHARED_SETUP.test(path)) return partPutBack(store, change) ?? [];
    return { ...whole, isWeakened: isWeakened(store, change) };
  });
}

/**
 * Gives the paths that it has changed. Hidden tests cannot update a test inside a source file, and its old form may no
 * longer compile. So with hidden tests, a file whose code has changed stays as it is.
 */
export function restoreTests(
  { store, workspace }: Checkpoints,
  changes: Change[],
  command: string,
  hasHiddenTests: boolean,
): string[] {
  const all = testsPutBack(store, workspace.root, changes, command);
  const putBack = hasHiddenTests ? all.filter(({ changesCode }) => !changesCode) : all;
  overwrite(store, workspace.root, putBack);
  return putBack.map(({ path }) => path);
}
