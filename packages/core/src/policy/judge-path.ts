import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { hooksFolder } from '../base/git.ts';
import { isUnder, realPath } from '../base/paths.ts';
import { isCredential, isSecretFile } from '../workspace/secrets.ts';
import { type Objection, type Policy, readOnly, restrictions } from './verdict.ts';

/** Changing these would make something run, or change what Tarn allows. */
const CONTROLS = /(^|\/)(\.git|\.husky|trae_config\.(json|ya?ml)|\.mcp\.json)(\/|$)/i;

const isOwn = ({ workspace, ownFolders }: Policy, path: string) =>
  ownFolders.some((own) => isUnder(path, own) && !isUnder(workspace.root, own));

export const isSecret = (policy: Policy, path: string): boolean =>
  isSecretFile(path) || isCredential(path, policy.workspace.home) || isOwn(policy, path);

/** Restrictions go by the name as well as by where it leads. */
export function pathRestrictions(
  { rules }: Policy,
  kind: 'read' | 'write',
  written: string,
  real = realPath(written),
): Objection[] {
  return restrictions(kind, (effect) => rules.path(effect, kind, real) ?? rules.path(effect, kind, written));
}

/** `written` is absolute, and may go through links. */
export function judgePath(policy: Policy, kind: 'read' | 'write', written: string): Objection[] {
  const { mode, rules, workspace, scratch, ownFiles } = policy;
  const path = realPath(written);
  const shown = workspace.display(path);
  // An edit shows the lines around it.
  const kinds = kind === 'write' && existsSync(path) ? (['write', 'read'] as const) : [kind];
  const objections = kinds.flatMap((each) => pathRestrictions(policy, each, written, path));
  if (mode === 'full') return objections;
  if (mode === 'read-only' && kind === 'write') return [readOnly('changing files')];

  const ask = (reason: string, target: string, more?: object) => [
    ...objections,
    { answer: 'ask' as const, reason, rule: `${kind}(${target})`, ...more },
  ];
  // A rule for a whole folder does not reach these: it has to name them.
  const isNamed = rules.path(
    'allow',
    kind,
    path,
    (pattern) =>
      workspace.resolve(pattern) === path || CONTROLS.test(pattern) || isSecret(policy, workspace.resolve(pattern)),
  );
  if (
    kind === 'write' &&
    !isNamed &&
    (CONTROLS.test(shown) ||
      isOwn(policy, path) ||
      ownFiles.map(realPath).includes(path) ||
      isUnder(path, hooksFolder(workspace.root) ?? '/dev/null'))
  ) {
    return ask(`${shown} controls git or Tarn`, shown);
  }
  if (!isNamed && existsSync(path) && (isSecret(policy, path) || isSecretFile(written)))
    return ask(`${shown} is likely to hold secrets`, shown, { secret: true });
  if (rules.path('allow', kind, path)) return objections;
  if (scratch && isUnder(path, kind === 'read' ? scratch : `${scratch}/tmp`)) return objections;
  if (!isUnder(path, workspace.root)) {
    const folder = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : dirname(path);
    return ask(`${path} is outside the workspace`, isUnder(workspace.home, folder) || kind === 'write' ? path : folder);
  }
  return mode === 'ask' && kind === 'write' ? ask('ask mode needs approval for edits', '.') : objections;
}
