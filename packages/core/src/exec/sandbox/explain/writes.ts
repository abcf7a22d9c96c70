// Remarks on writes that were refused, or that the user will not see.
import { existsSync, lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isUnder, isUnderAny } from '../../../base/paths.ts';
import { holdsOtherViews, privatePath, viewOf } from '../plan.ts';
import { holdsCommandsOwn } from '../private-files.ts';
import { describeHidden, leadsToHidden } from './hidden.ts';
import { firstRemark, type Mention } from './mentions.ts';
import { ASK_UNSANDBOXED, type Run } from './run.ts';

/** How the system itself words a refused write. Only a second witness: programs can translate or replace it. */
const READ_ONLY_ERROR = /read-only file ?system|EROFS|os error 30\b/i;
/** What replacing a mounted file gives on Linux, and any refusal on macOS. */
const OTHER_REFUSAL = /resource busy|EBUSY|os error 16\b|Operation not permitted/i;
const CROSSES_MOUNTS = /cross-device|EXDEV/i;
/** Stack traces name files in these, which says nothing of a write. */
const PROGRAM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/opt', '/nix', '/snap', '/proc', '/sys', '/dev'];
const STACK_FRAME = /:\d+|, line \d+/;
const USERS_PROGRAM_FOLDERS = ['.local/bin', '.cargo/bin', 'go/bin'];

/** Whether a failed command may have tried to write this read-only path, although no error says so. */
function mayHaveTriedToWrite(run: Run, { path, line }: Mention): boolean {
  const isPlausible = dirname(path) !== '/' && existsSync(dirname(path));
  const isProgram = isUnderAny(path, PROGRAM_FOLDERS) || STACK_FRAME.test(line ?? '');
  // A path that only the command names counts if there is no output to go by.
  const isBlamed = line !== undefined || !run.output;
  return run.failed && isPlausible && isBlamed && !isProgram && !leadsToHidden(run, path);
}

function aboutReadOnlyPath(run: Run, mention: Mention): string | undefined {
  const { path, line } = mention;
  const view = viewOf(run.views, path);
  if (view.sight !== 'read-only' && view.sight !== 'closed') return undefined;
  const shown = run.workspace.display(path);
  const isRefused = [READ_ONLY_ERROR, OTHER_REFUSAL].some((error) => error.test(line ?? ''));
  if (view.explain) {
    const isBlamed = line !== undefined && (run.failed || isRefused) && existsSync(dirname(path));
    return isBlamed ? view.explain(shown) : undefined;
  }
  if (!isRefused && !mayHaveTriedToWrite(run, mention)) return undefined;
  if (isUnder(path, run.workspace.root) && leadsToHidden(run, path)) return describeHidden(run, path);
  return `${shown} is read-only in the sandbox. If the command must write there, run it again with needs: "unsandboxed", which asks the user.`;
}

/** A writable folder has something to explain only if it is a mount of its own, which gets in the way of renaming. */
function aboutRenaming({ views, workspace, output }: Run, { path }: Mention): string | undefined {
  const view = viewOf(views, path);
  if (view.sight !== 'writable' || !view.explain) return undefined;
  const isRefused = CROSSES_MOUNTS.test(output) || (path === view.path && OTHER_REFUSAL.test(output));
  return isRefused ? view.explain(workspace.display(view.path)) : undefined;
}

export function aboutRefusedWrites(run: Run, mentions: Mention[]): string | undefined {
  const { views, workspace, failed, output } = run;
  const named = firstRemark(mentions, (mention) => aboutRenaming(run, mention) ?? aboutReadOnlyPath(run, mention));
  if (named) return named;
  const isRefused = READ_ONLY_ERROR.test(output);
  const explainWorkspace = viewOf(views, workspace.root).explain;
  if (explainWorkspace && (failed || isRefused)) return explainWorkspace('.');
  return isRefused ? `The sandbox allows writes only in the workspace and $TMPDIR. ${ASK_UNSANDBOXED}` : undefined;
}

function wasWrittenPrivately({ views, startedAt }: Run, path: string): boolean {
  const own = privatePath(viewOf(views, path), path);
  const changedAt = own && existsSync(own) ? lstatSync(own, { throwIfNoEntry: false })?.ctimeMs : undefined;
  // Making a mount point changes the folder around it too.
  return changedAt !== undefined && changedAt >= startedAt && !holdsOtherViews(views, path);
}

/** `npm install -g`, `cargo install` and the like succeed, and the user would look for the program in vain. */
function aboutInstalling(run: Run): string | undefined {
  const { views, env, workspace } = run;
  const folders = [...(env.PATH?.split(':') ?? []), ...USERS_PROGRAM_FOLDERS.map((name) => join(workspace.home, name))];
  const changed = folders.find((path) => wasWrittenPrivately(run, path) && holdsCommandsOwn(viewOf(views, path), path));
  if (!changed) return undefined;
  return `What this installed in ${changed} is there for later commands in this project, but the user does not see it. To install it for them, use needs: "unsandboxed".`;
}

export function aboutPrivateWrites(run: Run, mentions: Mention[]): string | undefined {
  const { views, workspace } = run;
  const aboutPath = ({ path, line }: Mention) => {
    const isNamedInHome = line === undefined && isUnder(path, workspace.home) && viewOf(views, path).path !== path;
    if (!isNamedInHome || !wasWrittenPrivately(run, path)) return undefined;
    return `${path} was changed only in the sandbox's private copy of the home folder, which the user does not see. ${ASK_UNSANDBOXED}`;
  };
  return aboutInstalling(run) ?? firstRemark(mentions, aboutPath);
}
