// The parts of a repository's state that an undo leaves, since someone has built on them or they mirror a remote.
import { commonDirOf, nameIn, roleOf } from '../git/layout.ts';
import type { Refs } from '../git/refs.ts';
import type { Store } from '../store/store.ts';
import { same, type Version } from '../version.ts';
import { type Course, type GitCourse, isFolderCourse, type RefCourse } from './course.ts';

/** Files and refs by their paths. `now` is how the refs stand. */
export interface GitCourses {
  files: Map<string, GitCourse>;
  refs: Map<string, RefCourse>;
  now: Refs;
}

interface LeftAlone {
  paths: string[];
  /** Those of them that the user should hear of. */
  named: string[];
}

const NOTHING: LeftAlone = { paths: [], named: [] };
const OPERATION_FOLDER = /^(rebase-\w+|sequencer|reftable)$/;

const withItsLog = (gitDir: string, name: string) => [`${gitDir}/${name}`, `${gitDir}/logs/${name}`];

/** Whether undo would have had something to do there. */
function wouldChange({ files, refs }: GitCourses, path: string): boolean {
  const ref = refs.get(path);
  if (ref) return ref.moved && (Boolean(ref.conflict) || ref.target !== ref.current);
  const file = files.get(path);
  return file !== undefined && !isFolderCourse(file) && (Boolean(file.conflict) || !same(file.target, file.current));
}

/** A fetch or a push adds to the ref's log. Taking that back would only make git wrong about the remote. */
function mirrorsRemote({ name, current }: RefCourse, reflog: Course | undefined, store: Store): boolean {
  if (!name.startsWith('refs/remotes/') || current === undefined || !reflog) return false;
  const bytesOf = (version: Version | undefined) =>
    (version?.type === 'file' && store.get(version.ref)) || Buffer.alloc(0);
  const before = bytesOf(reflog.steps[0]?.before);
  const after = bytesOf(reflog.steps.at(-1)?.after);
  return after.length > before.length && after.subarray(0, before.length).equals(before);
}

function refLeft(ref: RefCourse, courses: GitCourses, store: Store): LeftAlone {
  const { gitDir, name, conflict, moved } = ref;
  const paths = withItsLog(gitDir, name);
  if (mirrorsRemote(ref, courses.files.get(`${gitDir}/logs/${name}`), store)) return { paths, named: [] };
  return conflict ? { paths, named: moved ? [`${gitDir}/${name}`] : [] } : NOTHING;
}

/** The list of stashes is the log of their ref, so the two stay together. */
function stashLeft(gitDir: string, { files, refs }: GitCourses): LeftAlone {
  const hasChanged = files.get(`${gitDir}/logs/refs/stash`)?.conflict || refs.get(`${gitDir}/refs/stash`)?.conflict;
  return hasChanged ? { paths: withItsLog(gitDir, 'refs/stash'), named: [`${gitDir}/refs/stash`] } : NOTHING;
}

/** HEAD, its branch, the index and an open merge or rebase all stay if one of them has changed. */
function checkoutLeft(gitDir: string, courses: GitCourses): LeftAlone {
  const { files, refs, now } = courses;
  const own = [...files.values()].filter((file) => file.gitDir === gitDir && roleOf(gitDir, file.path) === 'checkout');
  const branch = now.branch(gitDir);
  const branchFiles = branch ? withItsLog(commonDirOf(gitDir), branch) : [];
  const [branchPath = ''] = branchFiles;
  const hasMovedOn = [refs.get(`${gitDir}/HEAD`), refs.get(branchPath), ...own].some((each) => each?.conflict);
  if (!hasMovedOn) return NOTHING;

  const paths = own.map(({ path }) => path);
  // A rebase has many files, which its folder stands for.
  const outermost = paths.filter((path) => !nameIn(gitDir, path).includes('/'));
  const matters = (path: string) => OPERATION_FOLDER.test(nameIn(gitDir, path)) || wouldChange(courses, path);
  return {
    paths: [...withItsLog(gitDir, 'HEAD'), ...branchFiles, ...paths],
    named: [...outermost, branchPath].filter(matters),
  };
}

export function gitLeftAlone(courses: GitCourses, store: Store): LeftAlone {
  const refs = [...courses.refs.values()];
  const gitDirs = [...new Set([...courses.files.values(), ...refs].map(({ gitDir }) => gitDir))];
  const parts = [
    ...refs.map((ref) => refLeft(ref, courses, store)),
    ...gitDirs.flatMap((gitDir) => [stashLeft(gitDir, courses), checkoutLeft(gitDir, courses)]),
  ];
  return { paths: parts.flatMap(({ paths }) => paths), named: parts.flatMap(({ named }) => named) };
}
