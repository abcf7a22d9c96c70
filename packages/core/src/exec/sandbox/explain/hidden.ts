// Remarks on what a command could not see.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findRepository } from '../../../base/git.ts';
import { isUnder, realPath } from '../../../base/paths.ts';
import { programsIn } from '../../../base/programs-in.ts';
import { smallText } from '../../../base/read-text.ts';
import { isCredential } from '../../../workspace/secrets/names.ts';
import { hides, holdsOtherViews, viewOf } from '../plan.ts';
import { holdsCommandsOwn } from '../private-files.ts';
import type { Mention } from './mentions.ts';
import { ASK_SECRETS, ASK_UNSANDBOXED, againWith, type Run } from './run.ts';

const MOST_NAMED = 5;
/** Where a program keeps its settings, if not under its own name. */
const SETTINGS_OF = new Map(Object.entries({ kubectl: 'kube', helm: 'kube', gpg: 'gnupg', scp: 'ssh', az: 'azure' }));
const MAKES_COMMITS = /\bgit\b.*\b(commit|tag|merge|rebase|cherry-pick|revert)\b/s;
const ASKS_TO_SIGN = /\s(-S|--gpg-sign)\b|\btag -s/;
const SIGNS_ALWAYS = /^\s*gpgsign\s*=\s*true/im;

const isSocket = (path: string) => existsSync(path) && statSync(path).isSocket();
/** A link in the workspace can lead to something hidden. */
const followed = (path: string) => (existsSync(path) ? realPath(path) : path);

function isHidden({ views }: Run, path: string): boolean {
  const view = viewOf(views, path);
  return hides(view) && existsSync(path) && !holdsCommandsOwn(view, path);
}

export const leadsToHidden = (run: Run, path: string): boolean => isHidden(run, followed(path));

/** Says that a path is hidden, and the least that would show it. */
export function describeHidden({ workspace, secretFiles, onlyReads }: Run, path: string): string {
  const shown = workspace.display(path);
  if (secretFiles.includes(path)) return `The sandbox hides ${shown}. ${ASK_SECRETS}`;
  const fact = `${shown} exists, but the sandbox hides it.`;
  if (isCredential(path, workspace.home) || isSocket(path)) return `${fact} ${ASK_UNSANDBOXED}`;
  if (isUnder(path, workspace.root)) return `A rule of the user's hides ${shown}.`;
  const toWrite = onlyReads ? '' : ' Writing there takes needs: "unsandboxed".';
  return `${fact} ${againWith(`readable: [${JSON.stringify(path)}]`)}${toWrite}`;
}

export function aboutStandIns(run: Run): string[] {
  const { touched, workspace, secretFiles } = run;
  const list = (paths: string[]) =>
    paths
      .slice(0, MOST_NAMED)
      .map((path) => workspace.display(path))
      .join(', ');
  const ofProject = touched.read.filter((path) => secretFiles.includes(path));
  const others = touched.read.filter((path) => !secretFiles.includes(path));
  const remarks: string[] = [];
  if (touched.written.length) {
    remarks.push(
      `The sandbox hides ${list(touched.written)}, so what the command wrote there was not saved. ${ASK_SECRETS}`,
    );
  }
  if (ofProject.length) {
    remarks.push(
      `The command opened ${list(ofProject)}, which the sandbox hides, and read only a comment. ${ASK_SECRETS}`,
    );
  }
  return [...remarks, ...others.map((path) => describeHidden(run, path))];
}

/** For a folder of which a part is in sight. Output names such folders all the time, so only the command counts. */
function aboutPartlyHidden({ workspace }: Run, path: string, { line }: Mention): string | undefined {
  if (line !== undefined || !isUnder(path, workspace.home)) return undefined;
  return `Of ${path}, the sandbox shows only the workspace and toolchains. To see more of it, name a path in readable, which asks the user.`;
}

export function aboutHiddenPath(run: Run, mention: Mention): string | undefined {
  const { views, failed, touched, store } = run;
  // Following every word costs time, which a command that succeeded is spared.
  const path = failed && !isHidden(run, mention.path) ? followed(mention.path) : mention.path;
  const view = viewOf(views, path);
  if (view.sight === 'stand-in') {
    const wasOpened = touched.read.includes(path) || touched.written.includes(path);
    return failed && !wasOpened ? describeHidden(run, path) : undefined;
  }
  if (failed && view.sight === 'read-only' && isSocket(path)) return describeHidden(run, path);
  // The sandbox's own processes name the store in their arguments.
  if (!hides(view) || isUnder(path, store)) return undefined;

  const isWholeFolder = path === view.path && (view.sight === 'private' || mention.line !== undefined);
  if (isWholeFolder || holdsOtherViews(views, path)) return aboutPartlyHidden(run, path, mention);
  return isHidden(run, path) ? describeHidden(run, path) : undefined;
}

export function aboutVariables(run: Pick<Run, 'command' | 'output' | 'failed' | 'withheld'>): string | undefined {
  const { command, output, failed, withheld } = run;
  if (!withheld.length) return undefined;
  const words = new Set((failed ? `${command}\n${output}` : command).match(/\w+/g));
  const listsAll = programsIn(command).some((program) => program === 'printenv' || program === 'env');
  const names = withheld.filter((name) => listsAll || words.has(name));
  return names.length
    ? `These variables look secret, and are withheld: ${names.join(', ')}. ${ASK_SECRETS}`
    : undefined;
}

/** A program that finds no settings usually goes on without them, and names no path. If it succeeds, once is enough. */
export function aboutSettings(run: Run): string[] {
  const { command, failed, workspace, toldOf } = run;
  // ~/.git is a repository of dotfiles.
  const programs = programsIn(command).filter((program) => /^[a-z]/i.test(program) && program !== 'git');
  return programs.flatMap((program) => {
    const name = SETTINGS_OF.get(program) ?? program;
    const places = [`.${name}`, `.${name}rc`, `.config/${name}`].map((place) => join(workspace.home, place));
    const hidden = places.find((path) => isHidden(run, path));
    if (!hidden || (toldOf.has(hidden) && !failed)) return [];
    toldOf.add(hidden);
    return describeHidden(run, hidden);
  });
}

/** GnuPG and an SSH agent fail without naming a path. */
export function aboutSigning({ command, failed, workspace: { home, root } }: Run): string | undefined {
  if (!failed || !MAKES_COMMITS.test(command)) return undefined;
  const configs = [`${home}/.gitconfig`, `${home}/.config/git/config`, `${findRepository(root)?.commonDir}/config`];
  const signs = ASKS_TO_SIGN.test(command) || configs.some((file) => SIGNS_ALWAYS.test(smallText(file)));
  return signs ? `The user's git signs with a key that the sandbox hides. ${ASK_UNSANDBOXED}` : undefined;
}
