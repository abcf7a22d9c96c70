// Puts back whatever decides the outcome of a check, so that weakening it wins nothing.

import { isDeepStrictEqual } from 'node:util';
import { smallText } from '../../base/read-text.ts';
import { TEST_PATH } from '../../base/test-paths.ts';
import type { Checkpoints } from './checkpoints.ts';
import { overwrite } from './undo/overwrite.ts';
import { type Change, isUnkept } from './version.ts';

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

/** Gives the paths that it has changed. */
export function restoreTests(checkpoints: Checkpoints, changes: Change[], command: string): string[] {
  const { store, workspace } = checkpoints;
  const manifest = changes.find(({ path }) => path === 'package.json')?.before;
  const scripts = scriptsIn(
    manifest?.type === 'file' ? String(store.get(manifest.ref)) : smallText(`${workspace.root}/package.json`),
  );
  const checkers = checkersIn(command, scripts).map((word) => word.replace(/^\.\//, ''));
  const judges = ({ path, before }: Change) =>
    /(^|\/)\.npmrc$/.test(path) ||
    (before
      ? TEST_PATH.test(path) ||
        checkers.some(
          (word) =>
            before.type === 'file' && `${workspace.root}/${path}`.endsWith(word.startsWith('/') ? word : `/${word}`),
        ) ||
        (checkers.some((word) => /^(make|just)$/.test(word)) && /^((GNU)?make|just)file$/i.test(path))
      : /conftest|\.config\.|\.ini$|\.mocharc/.test(path) && TEST_PATH.test(path));
  const undoing = changes.flatMap((change): Change | [] => {
    const { path, before, after } = change;
    if (path.startsWith('/') || isUnkept(before) || isUnkept(after)) return [];
    if (judges(change)) return { path, before: after, after: before };
    const merge = MIXED.find(([name]) => name.test(path))?.[1];
    if (!merge || after?.type !== 'file') return [];
    const [old = '', next = ''] = [before, after].map((version) =>
      new TextDecoder().decode(version?.type === 'file' ? store.get(version.ref) : undefined),
    );
    const merged = merge(old, next);
    return merged === next ? [] : { path, before: after, after: { ...after, ref: store.put(Buffer.from(merged)) } };
  });
  overwrite(store, workspace.root, undoing);
  return undoing.map(({ path }) => path);
}
