// Tells the model what the sandbox had to do with a command's result. It goes by what is true of the paths and variables
// that the command and its output name, since every program words its errors in its own way.
import { existsSync, lstatSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../../base/env.ts';
import { findRepository } from '../../base/git.ts';
import { isUnder, realPath } from '../../base/paths.ts';
import { programsIn } from '../../base/programs-in.ts';
import { smallText } from '../../base/read-text.ts';
import { isCredential } from '../../workspace/secrets/names.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { isUnderAny } from './existing.ts';
import { type Mention, mentionsIn } from './mentions.ts';
import { hides, privatePath, type View, viewOf } from './plan.ts';
import { holdsCommandsOwn } from './private-files.ts';
import type { Touched } from './stand-ins.ts';
import { entriesOf } from './toolchains.ts';

/** A command that has ended, with the sandbox that it had. */
interface Run {
  command: string;
  output: string;
  failed: boolean;
  /** Whether it is known to write nothing. */
  onlyReads: boolean;
  startedAt: number;
  cwd: string;
  workspace: Workspace;
  env: Env;
  views: View[];
  /** The project's secret files that were hidden, and the variables that were withheld. */
  secretFiles: string[];
  withheld: string[];
  touched: Touched;
}

const MOST_REMARKS = 3;
/** How the system itself words a refused write. Only a second witness: programs can translate or replace it. */
const REFUSED_WRITE = /read-only file ?system|EROFS|resource busy|EBUSY|Operation not permitted|os error (16|30)\b/i;
/** Stack traces name files in these, which says nothing of a write. */
const PROGRAM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/opt', '/nix', '/snap', '/proc', '/sys', '/dev'];
const USUAL_PROGRAM_FOLDERS = ['.local/bin', '.cargo/bin', 'go/bin'];
/** Where a program keeps its settings, if not under its own name. */
const SETTINGS_OF: Record<string, string> = { kubectl: 'kube', helm: 'kube', gpg: 'gnupg', scp: 'ssh', az: 'azure' };

const again = (how: string) => `If the task requires it, run it again with ${how}, which asks the user.`;
const UNSANDBOXED = again('needs: "unsandboxed"');
const SECRETS = again('needs: "secrets"');

function statsOf(path: string, look: typeof statSync = statSync): Stats | undefined {
  try {
    return look(path);
  } catch {
    return undefined;
  }
}

function hiddenPath({ workspace, secretFiles, onlyReads }: Run, path: string): string {
  const shown = workspace.display(path);
  if (secretFiles.includes(path)) return `The sandbox hides ${shown}. ${SECRETS}`;
  const isForTheUserAlone = isCredential(path, workspace.home) || statsOf(path)?.isSocket();
  if (isForTheUserAlone) return `${shown} exists, but the sandbox hides it. ${UNSANDBOXED}`;
  if (isUnder(path, workspace.root)) return `A rule of the user's hides ${shown}.`;
  const toWrite = onlyReads ? '' : ' Writing there takes needs: "unsandboxed".';
  return `${shown} exists, but the sandbox hides it. ${again(`readable: [${JSON.stringify(path)}]`)}${toWrite}`;
}

function openedStandIns(run: Run): string[] {
  const { touched, workspace, secretFiles } = run;
  const names = (paths: string[]) =>
    paths
      .slice(0, 5)
      .map((path) => workspace.display(path))
      .join(', ');
  const ofProject = touched.read.filter((path) => secretFiles.includes(path));
  const remarks = touched.read.filter((path) => !ofProject.includes(path)).map((path) => hiddenPath(run, path));
  if (ofProject.length) {
    remarks.unshift(
      `The command opened ${names(ofProject)}, which the sandbox hides, and read only a comment. ${SECRETS}`,
    );
  }
  if (touched.written.length) {
    remarks.unshift(
      `The sandbox hides ${names(touched.written)}, so what the command wrote there was not saved. ${SECRETS}`,
    );
  }
  return remarks;
}

const holdsOtherViews = (views: View[], folder: string) =>
  views.some(({ path }) => path !== folder && isUnder(path, folder));

function isHidden({ views }: Run, path: string): boolean {
  const view = viewOf(views, path);
  return hides(view) && existsSync(path) && !holdsCommandsOwn(view, path);
}

/** A link in the workspace can lead to something hidden. */
function followed(path: string): string {
  try {
    return realPath(path);
  } catch {
    return path;
  }
}

function aboutHidden(run: Run, { path: named, line }: Mention): string | undefined {
  const { views, failed, workspace, touched } = run;
  const path = failed && viewOf(views, named).sight !== 'layered' && !isHidden(run, named) ? followed(named) : named;
  const view = viewOf(views, path);
  if (view.sight === 'stand-in') {
    const isToldOf = touched.read.includes(path) || touched.written.includes(path);
    return failed && !isToldOf ? hiddenPath(run, path) : undefined;
  }
  const isCoveredSocket = failed && view.sight === 'read-only' && statsOf(path)?.isSocket();
  if (isCoveredSocket) return hiddenPath(run, path);
  // A whole hidden folder, such as /run, is named in all sorts of output.
  if (!hides(view) || (line !== undefined && path === view.path)) return undefined;

  const isWholeTmp = view.path === path && path.endsWith('/tmp');
  if (!holdsOtherViews(views, path) && !isWholeTmp) return isHidden(run, path) ? hiddenPath(run, path) : undefined;
  if (line !== undefined || isWholeTmp || !isUnder(path, workspace.home)) return undefined;
  return `Of ${path}, the sandbox shows only the workspace and toolchains. To see more of it, name a path in readable, which asks the user.`;
}

function aboutReadOnly(run: Run, { path, line }: Mention): string | undefined {
  const { views, failed, workspace, output } = run;
  const view = viewOf(views, path);
  if (view.sight !== 'read-only' && view.sight !== 'closed') return undefined;
  if (failed && !REFUSED_WRITE.test(line ?? '') && isHidden(run, followed(path))) return undefined;
  const shown = workspace.display(path);
  const isRefused = REFUSED_WRITE.test(line ?? '');
  const isReal = existsSync(path) || existsSync(dirname(path));
  if (view.explain) return isReal && line !== undefined && (failed || isRefused) ? view.explain(shown) : undefined;

  const isProgram = isUnderAny(path, PROGRAM_FOLDERS) || /:\d+|, line \d+/.test(line ?? '');
  const mayBeRefused = failed && isReal && !isProgram && dirname(path) !== '/' && (line !== undefined || !output);
  return isRefused || mayBeRefused
    ? `${shown} is read-only in the sandbox. If the command must write there, run it again with needs: "unsandboxed", which asks the user.`
    : undefined;
}

function aboutPrivateWrite({ views, workspace, startedAt }: Run, { path, line }: Mention): string | undefined {
  const view = viewOf(views, path);
  if (line !== undefined || path === view.path || !isUnder(path, workspace.home)) return undefined;
  // Making a mount point changes the folder around it too.
  if (holdsOtherViews(views, path)) return undefined;
  const written = privatePath(view, path);
  const changedAt = written && statsOf(written, lstatSync)?.ctimeMs;
  if (!changedAt || changedAt < startedAt) return undefined;
  return `${path} was changed only in the sandbox's private copy of the home folder, which the user does not see. ${UNSANDBOXED}`;
}

/** `npm install -g`, `cargo install` and the like succeed, and the user would look for the program in vain. */
function aboutInstalling({ views, env, workspace, startedAt }: Run): string | undefined {
  const usual = USUAL_PROGRAM_FOLDERS.map((name) => join(workspace.home, name));
  const changed = [...(env.PATH?.split(':') ?? []), ...usual].find((folder) => {
    const written = privatePath(viewOf(views, folder), folder);
    return written && (statsOf(written)?.mtimeMs ?? 0) >= startedAt && entriesOf(written).length > 0;
  });
  return (
    changed &&
    `What this installed in ${changed} is there for later commands in this project, but the user does not see it. To install it for them, use needs: "unsandboxed".`
  );
}

export function aboutVariables({
  command,
  output,
  failed,
  withheld,
}: Pick<Run, 'command' | 'output' | 'failed' | 'withheld'>): string | undefined {
  const text = failed ? `${command}\n${output}` : command;
  const listsAll = programsIn(command).some((program) => program === 'printenv' || program === 'env');
  const names = withheld.filter((name) => listsAll || text.includes(name));
  return names.length ? `These variables look secret, and are withheld: ${names.join(', ')}. ${SECRETS}` : undefined;
}

/** A program that finds no settings usually goes on without them, and names no path. */
function aboutSettings(run: Run): string[] {
  const { home } = run.workspace;
  return programsIn(run.command).flatMap((program) => {
    const name = SETTINGS_OF[program] ?? program;
    const places = [`.${name}`, `.${name}rc`, `.config/${name}`].map((place) => join(home, place));
    const hidden = /^[a-z]/i.test(name) && name !== 'git' ? places.find((path) => isHidden(run, path)) : undefined;
    return hidden ? hiddenPath(run, hidden) : [];
  });
}

function aboutSigning({ command, failed, workspace }: Run): string | undefined {
  if (!failed || !/\bgit\b.*\b(commit|tag|merge|rebase|cherry-pick|revert)\b/s.test(command)) return undefined;
  const { home, root } = workspace;
  const configs = [`${home}/.gitconfig`, `${home}/.config/git/config`, `${findRepository(root)?.commonDir}/config`];
  const signs =
    /\s(-S|--gpg-sign)\b|\btag -s/.test(command) ||
    configs.some((file) => /^\s*gpgsign\s*=\s*true/im.test(smallText(file)));
  return signs ? `The user's git signs with a key that the sandbox hides. ${UNSANDBOXED}` : undefined;
}

function firstOf(mentions: Mention[], remarkOn: (mention: Mention) => string | undefined): string | undefined {
  for (const mention of mentions) {
    const remark = remarkOn(mention);
    if (remark) return remark;
  }
  return undefined;
}

function aboutWrites(run: Run, mentions: Mention[]): string | undefined {
  const { views, workspace, failed, output } = run;
  const named = firstOf(mentions, (mention) => aboutReadOnly(run, mention));
  if (named) return named;
  const isRefused = /read-only file ?system|EROFS/i.test(output);
  const wholeWorkspace = viewOf(views, workspace.root).explain;
  if (wholeWorkspace && (failed || isRefused)) return wholeWorkspace('.');
  return isRefused ? `The sandbox allows writes only in the workspace and $TMPDIR. ${UNSANDBOXED}` : undefined;
}

export function explain(run: Run): string | undefined {
  const { command, failed, onlyReads, cwd, workspace } = run;
  // What a file says that has merely been read is no sign of the sandbox.
  const output = onlyReads && !failed ? '' : run.output;
  const mentions = mentionsIn(command, output, cwd, workspace.home);
  const remarks = [
    ...openedStandIns(run),
    aboutSigning(run) ?? firstOf(mentions, (mention) => aboutHidden(run, mention)),
    onlyReads ? undefined : aboutWrites(run, mentions),
    onlyReads ? undefined : (aboutInstalling(run) ?? firstOf(mentions, (mention) => aboutPrivateWrite(run, mention))),
    aboutVariables(run),
    ...aboutSettings(run),
  ];
  return [...new Set(remarks.filter(Boolean))].slice(0, MOST_REMARKS).join('\n') || undefined;
}

/** For a command outside the sandbox, which does not see what commands inside have written to their own /tmp or home. */
export function explainUnconfined(
  run: Pick<Run, 'command' | 'output' | 'cwd' | 'workspace' | 'views'>,
): string | undefined {
  const { command, output, cwd, workspace, views } = run;
  return firstOf(mentionsIn(command, output, cwd, workspace.home), ({ path }) => {
    const view = viewOf(views, path);
    if (existsSync(path) || !holdsCommandsOwn(view, path)) return undefined;
    return `${path} exists only inside the sandbox. Outside it, the same file is ${privatePath(view, path)}.`;
  });
}
