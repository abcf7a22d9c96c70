// What is kept of an attempt once its copy has gone.
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, type NetChange } from '../../workspace/checkpoints/account.ts';
import type { Log } from '../../workspace/checkpoints/log.ts';
import { savePatch } from '../../workspace/checkpoints/patch.ts';
import { isTestFile, testsPutBack } from '../../workspace/checkpoints/restore-tests.ts';
import { type Change, isFolder, same } from '../../workspace/checkpoints/version.ts';
import { patchInPieces } from '../deliver.ts';
import type { Session } from '../session.ts';
import { ignoredPaths } from './ignored.ts';
import type { Run } from './run.ts';

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|requirements.*\.txt|Gemfile|composer\.json)$/;

export interface Candidate {
  number: number;
  /** All that would be applied. */
  changes: Change[];
  /** Those that may be shown to a model, with each rename as one change. */
  shown: NetChange[];
  /** The same for two patches that differ only in blank lines and trailing blanks. */
  key: string;
  patchFile: string;
  patchBytes: number;
  /** What, laid over its changes, puts the earlier tests back. */
  earlierTests: Change[];
  /** Those of the earlier tests that may check less with it. */
  weakenedTests: string[];
  /** The test files that it wrote or added to. */
  ownTests: Change[];
  /** Whether it changes anything but tests and what runs them. */
  changesCode: boolean;
  changesManifest: boolean;
  /** The paths that it changed and that would not be applied, each with the reason. */
  leftBehind: string[];
  /** The branches, tags and stashes that it made or moved. */
  movedRefs: string[];
  journal: string;
  /** Turns its copy's paths in a text into the project's. */
  translateBack(text: string): string;
}

/** Whether `own` leaves each path of `wanted` as that does. */
export function hasChanges(own: Change[], wanted: Change[]): boolean {
  const versions = new Map(own.map(({ path, after }) => [path, after]));
  return wanted.every(({ path, after }) => versions.has(path) && same(versions.get(path), after));
}

function movedRefs(log: Log): string[] {
  const refs = log.timeline.standing.flatMap((checkpoint) => log.inForce(checkpoint).refs);
  const names = refs.flatMap(({ name }) => /^refs\/(?:heads\/|tags\/)?(?!remotes\/)(.+)/.exec(name)?.[1] ?? []);
  const movesOnlyHead = !names.length && refs.some(({ name }) => name === 'HEAD');
  return movesOnlyHead ? ['HEAD'] : [...new Set(names)];
}

/** Saves the patch of the attempt that `member` has made. Undefined if it changed nothing that git would see. */
export async function candidateOf(run: Run, number: number, member: Session): Promise<Candidate | undefined> {
  const { session, store, request, crew } = run;
  const project = (await session.safeguards()).checkpoints;
  const patch = await patchInPieces(member, (all) =>
    ignoredPaths(all, project, member.workspace.root, session.settings.env),
  );
  const { changes, shown, key, omitted, ignoredFiles } = patch;
  if (!shown.length && !omitted.some(({ reason }) => reason === 'secret')) return undefined;
  const folder = join(session.settings.data, 'patches', crew.group);
  const patchFile = join(folder, `${number}.patch`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  savePatch(patch, patchFile);

  const { checkpoints } = await member.safeguards();
  const leftBehind = [
    ...omitted.flatMap(({ path, reason }) => (reason === 'secret' ? [] : `${path} (${reason})`)),
    ...ignoredFiles.map((path) => `${path} (ignored)`),
  ];

  const { root } = session.workspace;
  const earlierTests = testsPutBack(store, root, changes, request.verify ?? '');
  const files = changes.filter(({ before, after }) => !isFolder(after ?? before));
  const isAboutTests = ({ path }: Change) =>
    isTestFile(root, path) || earlierTests.some((test) => test.path === path && !test.changesCode);
  return {
    number,
    changes,
    shown,
    key,
    patchFile,
    patchBytes: statSync(patchFile).size,
    earlierTests,
    weakenedTests: earlierTests.filter(({ isWeakened }) => isWeakened).map(({ path }) => path),
    ownTests: files.filter((change) => isTestFile(root, change.path) && describe(store, change).added > 0),
    changesCode: !files.every(isAboutTests),
    changesManifest: changes.some(({ path }) => MANIFEST.test(path)),
    leftBehind,
    movedRefs: movedRefs(checkpoints.log),
    journal: member.opening.facts.path,
    translateBack: member.opening.copy?.translateBack ?? String,
  };
}
