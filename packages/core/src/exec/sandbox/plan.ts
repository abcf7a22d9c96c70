import { isUnder } from '../../base/paths.ts';

/** What commands meet at a path and under it, unless a deeper view says otherwise. */
export interface View {
  path: string;
  sight:
    | 'writable'
    | 'read-only'
    /** The true files, with writes kept apart. `source` is where the two are merged. */
    | 'layered'
    /** In place of the true folder, `source`, which commands can write. */
    | 'private'
    /** In place of the true folder, an empty one that they cannot write. */
    | 'closed'
    /** In place of the true file, `source`. */
    | 'stand-in';
  /** Where the content comes from, if not from `path`. For a read-only file, it is a copy with something left out. */
  source?: string;
  /** The folder in which writes end up, if they do not reach the true one. */
  writes?: string;
  /** For the model, if the usual words do not fit. `shown` is the path as the model should see it. */
  explain?(shown: string): string;
}

/** What a sandbox must do, whichever program does it. Paths exist. Of two views of one path, the later counts. */
export interface Plan {
  network: boolean;
  views: View[];
  /** The session's own folder. Its `tmp` is the commands' temporary folder. */
  scratch: string;
  /** The words that enter the namespace in which layers are mounted, if there are any. */
  entry?: string[];
}

export interface Mechanism {
  name: string;
  program: string;
  /** Whether it can show one thing in the place of another. If not, it can only allow and deny. */
  mounts: boolean;
  /** Arguments that show whether it works here. */
  trial: string[];
  /** Arguments for a program that may see everything, and can neither write nor connect. */
  lookingOnly: string[];
  /** `folder` is the supervisor's. Those beside it must be hidden, since a read-only mount lets a FIFO be written. */
  argumentsFor(plan: Plan, folder: string): string[];
}

const WHOLE_DISK: View = { path: '/', sight: 'read-only' };

export function viewOf(views: View[], path: string): View {
  let deepest = WHOLE_DISK;
  for (const view of views) {
    if (view.path.length >= deepest.path.length && isUnder(path, view.path)) deepest = view;
  }
  return deepest;
}

export const hides = ({ sight }: View): boolean => sight === 'private' || sight === 'closed' || sight === 'stand-in';

/** Whether commands meet something other than the true content. */
export const isReplaced = (view: View): boolean => hides(view) || (view.sight === 'read-only' && Boolean(view.source));

export const holdsOtherViews = (views: View[], folder: string): boolean =>
  views.some(({ path }) => path !== folder && isUnder(path, folder));

export const viewsOf = (sight: View['sight'], paths: readonly string[]): View[] =>
  paths.map((path) => ({ path, sight }));

/** One view for each path, with those of outer folders first. */
export function outerFirst(views: View[]): View[] {
  const byPath = new Map(views.map((view) => [view.path, view]));
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
}

/** Where a write to this path ends up, if not in the true folder. */
export const privatePath = (view: View, path: string): string | undefined =>
  view.writes && view.writes + path.slice(view.path.length);
