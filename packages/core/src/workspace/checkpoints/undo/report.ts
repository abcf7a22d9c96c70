// An undo's changes as the user wants to read them.
import { askRepository } from '../../../base/ask-git.ts';
import type { GitRestoration, UndoReport } from '../../../protocol/index.ts';
import { Account, describe, type NetChange, outline } from '../account.ts';
import { nameIn, roleOf } from '../git/layout.ts';
import type { RefChange } from '../git/refs.ts';
import type { Operation } from '../operation.ts';
import { absolutePath } from '../paths.ts';
import type { Store } from '../store/store.ts';
import type { Change } from '../version.ts';

/** A report carries the diffs of this many files. */
const DIFFS = 200;
const OBJECT_NAME = /^[\da-f]{40,64}$/;

function actionOf({ before, after }: NetChange): UndoReport['restored'][number]['action'] {
  if (!before) return 'recreate';
  return after ? 'restore' : 'delete';
}

export function restoredFiles(store: Store, changes: Change[]): UndoReport['restored'] {
  const account = new Account([changes]);
  return [...account.list(), ...account.list('ignored')].map((change, index) => ({
    ...(index < DIFFS && !change.ignored ? describe(store, change) : outline(change)),
    action: actionOf(change),
  }));
}

/** A commit by its short name, or a branch by its own. */
const shortened = (value: string | undefined) =>
  value && (OBJECT_NAME.test(value) ? value.slice(0, 7) : value.replace(/^ref: (refs\/heads\/)?/, ''));

function refRestoration({ gitDir, name, before, after }: RefChange): GitRestoration {
  const moves = { gitDir, from: shortened(before), to: shortened(after) };
  if (name === 'HEAD') return { kind: 'head', ...moves };
  const [, group, short] = /^refs\/(heads|tags)\/(.*)/s.exec(name) ?? [];
  if (!group) return { kind: 'ref', name, ...moves };
  return { kind: group === 'heads' ? 'branch' : 'tag', name: short, ...moves };
}

function kindOfFile({ path, gitDir = '', before, after }: Change): GitRestoration['kind'] | undefined {
  const name = nameIn(gitDir, path);
  if (name === 'logs/refs/stash') return 'stash';
  if (name === 'index') return 'index';
  if ((before ?? after)?.type === 'folder') return undefined;
  const role = roleOf(gitDir, path);
  if (role === 'checkout') return name === 'HEAD' ? undefined : 'operation';
  return role === 'object' || role === 'other' ? 'files' : undefined;
}

export function restoredGitState({ changes, refs }: Operation): GitRestoration[] {
  const whole = changes.filter(({ path, gitDir, before, after }) => path === gitDir && !(before && after));
  const isInWhole = ({ gitDir }: { gitDir?: string }) => whole.some(({ path }) => path === gitDir);
  const byKind = new Map<string, GitRestoration>();
  for (const change of changes) {
    const { gitDir } = change;
    const kind = gitDir && !isInWhole(change) ? kindOfFile(change) : undefined;
    if (gitDir && kind) byKind.set(`${kind} ${gitDir}`, { kind, gitDir });
  }
  const moved = refs.filter((ref) => ref.before !== ref.after && ref.name !== 'refs/stash' && !isInWhole(ref));
  return [
    ...whole.map(({ path, after }): GitRestoration => ({ kind: after ? 'repository' : 'no repository', gitDir: path })),
    ...moved.map(refRestoration),
    ...byKind.values(),
  ];
}

/** The commits that no branch will lead to any more, although a remote has them. */
export function pushedCommits(
  git: string | undefined,
  root: string,
  { changes, refs }: Operation,
): UndoReport['pushed'] {
  const deleted = new Set(changes.flatMap(({ path, after }) => (after ? [] : path)));
  const moved = refs.filter(({ name, before, after }) => before !== after && /^(HEAD$|refs\/heads\/)/.test(name));
  // Every commit of a clone is on its remote, which is no news when the clone goes.
  const gitDirs = [...new Set(moved.map(({ gitDir }) => gitDir))].filter((gitDir) => !deleted.has(gitDir));
  return gitDirs.flatMap((gitDir) => {
    const ask = (...args: string[]) => askRepository(git, absolutePath(root, gitDir), args).split('\n').filter(Boolean);
    const own = moved.filter((ref) => ref.gitDir === gitDir);
    const commits = (side: 'before' | 'after') => own.flatMap((ref) => OBJECT_NAME.exec(ref[side] ?? '')?.[0] ?? []);
    if (!commits('before').length) return [];
    const otherBranches = [...own.map(({ name }) => `--exclude=${name.replace('refs/heads/', '')}`), '--branches'];
    const range = ['--ignore-missing', ...commits('before'), '--not', ...commits('after'), ...otherBranches];
    const unpushed = new Set(ask('rev-list', ...range, '--remotes'));
    const pushed = ask('rev-list', ...range).filter((commit) => !unpushed.has(commit));
    const [newest] = pushed;
    if (!newest) return [];
    const holders = ask('for-each-ref', '--contains', newest, '--format=%(refname:lstrip=2)', 'refs/remotes');
    const remote = holders.find((name) => !name.endsWith('/HEAD')) ?? 'a remote';
    return { commit: newest.slice(0, 7), count: pushed.length, remote };
  });
}
