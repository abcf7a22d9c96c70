// An undo's report in words.
import { addTo } from '../base/lists.ts';
import { spelledOut } from '../base/printable.ts';
import { count, oneLine } from '../base/wording.ts';
import type { GitRestoration, UndoReport } from '../protocol/index.ts';

const LISTED = 40;
const PLACES_LISTED = 8;
const CROWD = 20;

const PAST = {
  restore: 'Restored',
  delete: 'Deleted',
  recreate: 'Recreated',
  move: 'Moved',
  switch: 'Switched',
} as const;

type Verb = keyof typeof PAST;
type Restored = UndoReport['restored'][number];

const said = (verb: Verb, preview: boolean) => (preview ? `Will ${verb}` : PAST[verb]);

function gitAction({ kind, name, from, to }: GitRestoration): [Verb, string] {
  switch (kind) {
    case 'head':
      return to ? ['switch', `HEAD${from ? ` from ${from}` : ''} to ${to}`] : ['delete', 'HEAD'];
    case 'branch':
    case 'tag':
    case 'ref':
      if (!to) return ['delete', `the ${kind} ${name}, at ${from}`];
      return from
        ? ['move', `the ${kind} ${name} from ${from} to ${to}`]
        : ['recreate', `the ${kind} ${name}, at ${to}`];
    case 'index':
      return ['restore', 'what was staged'];
    case 'stash':
      return ['restore', 'the stash'];
    case 'operation':
      return ['restore', 'the state of merges and rebases'];
    case 'files':
      return ['restore', "git's own files"];
    case 'repository':
      return ['recreate', 'the repository'];
    case 'no repository':
      return ['delete', 'the repository'];
  }
}

export function describeGitRestoration(restoration: GitRestoration, preview: boolean): string {
  const [verb, what] = gitAction(restoration);
  return `${said(verb, preview)} ${what}${restoration.gitDir === '.git' ? '' : ` (${restoration.gitDir})`}`;
}

function describePushed({ commit, count: commits, remote }: UndoReport['pushed'][number]): string {
  const which = commits === 1 ? `Commit ${commit} has` : `${commits} commits, up to ${commit}, have`;
  return `${which} been pushed to ${remote}. Undo does not change the remote.`;
}

function describeFile({ action, path, from, added, removed, mode }: Restored, preview: boolean): string {
  const facts = [added + removed ? `+${added} -${removed}` : '', mode ? `mode ${mode.after}` : ''].filter(Boolean);
  const what = from ? `${said('move', preview)} ${from} to ${path}` : `${said(action, preview)} ${path}`;
  return facts.length ? `${what} (${facts.join(', ')})` : what;
}

/** One line for each action, which names the files of the root, and of the rest their outermost folders. */
function describeIgnored(files: Restored[], preview: boolean): string[] {
  return (['restore', 'recreate', 'delete'] as const).flatMap((action) => {
    const paths = files.filter((file) => file.action === action).map(({ path }) => path);
    if (!paths.length) return [];
    const places = paths.length > PLACES_LISTED ? [...new Set(paths.map((path) => path.replace(/\/.*/s, '/')))] : paths;
    const list = [...places.slice(0, PLACES_LISTED), ...(places.length > PLACES_LISTED ? ['…'] : [])];
    return `${said(action, preview)} ${count(paths.length, 'ignored file')}: ${list.join(', ')}`;
  });
}

/** A server that the user runs can rewrite hundreds of files in one folder, which would bury the conflict that matters. */
function byCrowdedFolder(paths: string[]): string[] {
  const groups = new Map<string, string[]>();
  for (const path of paths) addTo(groups, path.replace(/(?<=.)\/.*/s, '/'), path);
  return [...groups].flatMap(([top, all]) => (all.length > CROWD ? `${all.length} files in ${top}` : all));
}

function cut(lines: string[]): string[] {
  return lines.length > LISTED ? [...lines.slice(0, LISTED), `and ${lines.length - LISTED} more`] : lines;
}

/** What needs the user's attention comes first. */
export function describeUndo(report: UndoReport, redo = false, preview = false): string[] {
  const { prompt, restored, git, pushed, conflicts, lost, remarks } = report;
  const shown = restored.filter(({ ignored }) => !ignored);
  const ignored = restored.filter(({ ignored }) => ignored);
  const lines = [
    ...cut(byCrowdedFolder(conflicts).map((path) => `Left alone, since some of its changes may be yours: ${path}`)),
    ...cut(lost.map(({ path, reason }) => `Cannot restore ${path}: ${reason}`)),
    ...pushed.map(describePushed),
    ...cut(remarks),
    ...cut(git.map((restoration) => describeGitRestoration(restoration, preview))),
    ...cut(shown.map((file) => describeFile(file, preview))),
    ...describeIgnored(ignored, preview),
  ];
  const action = redo ? 'Redo' : 'Undo';
  // What a hook changed before the session's first prompt has no prompt to name.
  const title = prompt ? `${action} "${oneLine(prompt, 60)}"` : action;
  return [title, ...lines.map((line) => `  ${spelledOut(line)}`)];
}
