// Puts back whatever decides the outcome of a check, so that weakening it wins nothing.

import { isDeepStrictEqual } from 'node:util';
import { smallText } from '../../base/read-text.ts';
import { TEST_PATH } from '../../base/test-paths.ts';
import type { Checkpoints } from './checkpoints.ts';
import { isOutside } from './paths.ts';
import type { Store } from './store/store.ts';
import { overwrite } from './undo/overwrite.ts';
import { type Change, isUnkept, type Version } from './version.ts';

/** A file that the command names is the check only if it looks like one: in `python main.py` it is what needs the fix. */
const CHECKER = /(^|[/_.-])(check|verify|validate|test|spec|lint|ci)s?([_.-][^/]*)?$/i;
const PYTEST = /^\[tool[.:]pytest.*\n(?:(?!\[[\w.:"' -]+\]).*\n?)*/gm;

function withOldScripts(oldText: string, nextText: string): string {
  try {
    const [old, next] = [oldText, nextText].map((text) => JSON.parse(text));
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

function withOldPytest(old: string, next: string): string {
  const [was, is] = [old, next].map((text) => text.match(PYTEST)?.join('\n').trim() ?? '');
  return was === is ? next : `${next.replace(PYTEST, '')}\n${was}\n`;
}

/** Files of which only a part is about tests. */
const MIXED: [RegExp, (old: string, next: string) => string][] = [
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

const TEST_SETTINGS = /conftest|\.config\.|\.ini$|\.mocharc/;
const NPM_SETTINGS = /(^|\/)\.npmrc$/;
const RECIPES = /^((GNU)?make|just)file$/i;

const textOf = (store: Store, version: Version | undefined) =>
  new TextDecoder().decode(version?.type === 'file' ? store.get(version.ref) : undefined);

/** Gives a test for the changes to files that decide, as a whole, what `command` finds. */
function judgeTest(store: Store, root: string, changes: Change[], command: string): (change: Change) => boolean {
  const manifest = changes.find(({ path }) => path === 'package.json')?.before;
  const scripts = scriptsIn(manifest?.type === 'file' ? textOf(store, manifest) : smallText(`${root}/package.json`));
  const checkers = checkersIn(command, scripts).map((word) => word.replace(/^\.\//, ''));
  const runsRecipes = checkers.some((word) => word === 'make' || word === 'just');
  const isChecker = (path: string) =>
    checkers.some((word) => `${root}/${path}`.endsWith(word.startsWith('/') ? word : `/${word}`));
  return ({ path, before }) => {
    if (NPM_SETTINGS.test(path)) return true;
    // A new test takes nothing from the earlier ones, but new settings for their runner can.
    if (!before) return TEST_SETTINGS.test(path) && TEST_PATH.test(path);
    return TEST_PATH.test(path) || (before.type === 'file' && isChecker(path)) || (runsRecipes && RECIPES.test(path));
  };
}

/** The changes that, laid over `changes`, put back whatever `command` judges by. */
export function testsPutBack(store: Store, root: string, changes: Change[], command: string): Change[] {
  const isJudge = judgeTest(store, root, changes, command);
  return changes.flatMap((change): Change | [] => {
    const { path, before, after } = change;
    if (isOutside(path) || isUnkept(before) || isUnkept(after)) return [];
    if (isJudge(change)) return { path, before: after, after: before };
    const withOldPart = MIXED.find(([name]) => name.test(path))?.[1];
    if (!withOldPart || after?.type !== 'file') return [];
    const next = textOf(store, after);
    const merged = withOldPart(textOf(store, before), next);
    return merged === next ? [] : { path, before: after, after: { ...after, ref: store.put(Buffer.from(merged)) } };
  });
}

/** Gives the paths that it has changed. */
export function restoreTests({ store, workspace }: Checkpoints, changes: Change[], command: string): string[] {
  const putBack = testsPutBack(store, workspace.root, changes, command);
  overwrite(store, workspace.root, putBack);
  return putBack.map(({ path }) => path);
}
