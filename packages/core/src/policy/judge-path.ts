import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { hooksFolder } from '../base/git.ts';
import { isUnder, isUnderAny, realPath } from '../base/paths.ts';
import { isCredential, isSecretFile } from '../workspace/secrets/names.ts';
import { type Objection, type Policy, readOnly, restrictions } from './verdict.ts';

type Kind = 'read' | 'write';

/** Changing these would make something run, or change what Tarn allows. */
const CONTROLS =
  /(^|\/)(\.git|\.husky|trae_config\.(json|ya?ml)|\.mcp\.json|\.claude\/(settings(\.local)?\.json|hooks))(\/|$)/i;

function isTarnsOwn({ workspace, ownFolders }: Policy, path: string): boolean {
  return ownFolders.some((own) => isUnder(path, own) && !isUnder(workspace.root, own));
}

export function isSecret(policy: Policy, path: string): boolean {
  const { workspace, secretFiles, sandbox } = policy;
  if (sandbox.isCommandsOwn(path)) return false;
  return isCredential(path, workspace.home) || isTarnsOwn(policy, path) || secretFiles.isSecret(path);
}

function controlsGitOrTarn(policy: Policy, path: string): boolean {
  const { workspace, ownFiles } = policy;
  if (CONTROLS.test(workspace.display(path)) || isTarnsOwn(policy, path)) return true;
  const hooksFolders = workspace.folders.flatMap((folder) => hooksFolder(folder) ?? []);
  return ownFiles.map(realPath).includes(path) || isUnderAny(path, hooksFolders);
}

/** A rule for a whole folder does not reach the secrets and controls in it. It has to name them. */
export function isAllowedByName(policy: Policy, kind: Kind, path: string): boolean {
  const { rules, workspace } = policy;
  const namesIt = (pattern: string) => {
    const named = workspace.resolve(pattern);
    return named === path || CONTROLS.test(pattern) || isSecret(policy, named);
  };
  return rules.path('allow', kind, path, namesIt) !== undefined;
}

/** Restrictions go by the name as well as by where it leads. */
export function pathRestrictions(
  { rules }: Policy,
  kind: Kind,
  written: string,
  real = realPath(written),
): Objection[] {
  return restrictions(rules, kind, (effect) => rules.path(effect, kind, real) ?? rules.path(effect, kind, written));
}

/** Whether a path outside the workspace needs no question. */
function isOpenOutside({ mode, sandbox }: Policy, kind: Kind, path: string): boolean {
  const { scratch } = sandbox;
  if (kind === 'write') return scratch !== undefined && isUnder(path, `${scratch}/tmp`);
  if (scratch !== undefined && isUnder(path, scratch)) return true;
  // Any command could read it unasked.
  return mode !== 'ask' && sandbox.shows(path);
}

/** What a rule would have to allow: for reading, the file's folder, unless that would take in the home folder. */
function ruleTargetFor({ workspace }: Policy, kind: Kind, path: string): string {
  const folder = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : dirname(path);
  return kind === 'write' || isUnder(workspace.home, folder) ? path : folder;
}

/** The question that the mode has about a path, if any. */
function questionAbout(policy: Policy, kind: Kind, written: string, path: string): Objection | undefined {
  const { mode, rules, workspace } = policy;
  const shown = workspace.display(path);
  const ask = (reason: string, target: string): Objection => ({
    answer: 'ask',
    reason,
    rule: `${kind}(${target})`,
    path,
  });

  if (!isAllowedByName(policy, kind, path)) {
    if (kind === 'write' && controlsGitOrTarn(policy, path)) return ask(`${shown} controls git or Tarn`, shown);
    const isLinkWithSecretName = written !== path && isSecretFile(written);
    const holdsSecrets = existsSync(path) && (isSecret(policy, path) || isLinkWithSecretName);
    if (holdsSecrets) return { ...ask(`${shown} is likely to hold secrets`, shown), secret: true };
  }
  if (rules.path('allow', kind, path)) return undefined;
  const folder = workspace.folders.find((each) => isUnder(path, each));
  if (folder) {
    const needsApproval = mode === 'ask' && kind === 'write';
    return needsApproval ? ask('ask mode needs approval for edits', workspace.display(folder)) : undefined;
  }
  if (isOpenOutside(policy, kind, path)) return undefined;
  return ask(`${path} is outside the workspace`, ruleTargetFor(policy, kind, path));
}

/** `written` is absolute, and may go through links. */
export function judgePath(policy: Policy, kind: Kind, written: string): Objection[] {
  if (policy.mode === 'read-only' && kind === 'write') return [readOnly('changing files')];
  const path = realPath(written);
  // An edit shows the lines around it.
  const kinds: Kind[] = kind === 'write' && existsSync(path) ? ['write', 'read'] : [kind];
  const restricted = kinds.flatMap((each) => pathRestrictions(policy, each, written, path));
  const question = policy.mode === 'full' ? undefined : questionAbout(policy, kind, written, path);
  return question ? [...restricted, question] : restricted;
}
