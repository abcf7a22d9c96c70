// The settings of one session, which follow from the configuration and from where and with what the session works.
import { dirname } from 'node:path';
import type { Env } from '../base/env.ts';
import { isUnder } from '../base/paths.ts';
import { withRules } from '../config/permissions.ts';
import type { Settings } from '../config/settings.ts';
import type { AgentOptions } from '../protocol/index.ts';
import type { Copy } from '../workspace/copy/copy.ts';
import { editableFolders } from '../workspace/copy/editable-installs.ts';
import type { Skill } from './agent-files/types.ts';

function environmentIn(copy: Copy, env: Env, home: string): Env {
  const editable = editableFolders(copy.source, env, home);
  const pythonPath = [env.PYTHONPATH, ...editable].filter(Boolean).join(':');
  const variables = Object.entries(editable.length ? { ...env, PYTHONPATH: pythonPath } : env);
  return Object.fromEntries(variables.map(([name, value]) => [name, value && copy.translate(value)]));
}

/** Has the environment (an active virtual one, say) and the rules mean the copy, and closes the original to edits. */
export function movedIntoCopy(settings: Settings, copy: Copy, home: string, sealed: boolean): Settings {
  const translated = (rules: readonly string[]) =>
    rules.map((rule) => copy.translate(rule.replace('(~/', `(${home}/`)));
  const { allow, ask, deny } = settings.permissions;
  // A sealed copy can write nowhere else anyway.
  const closesOriginal = sealed || isUnder(copy.root, copy.source) ? [] : [`write(${copy.source})`];
  // Added folders are not copied, and work in a copy must leave nothing behind.
  const onlyRead = settings.addedFolders.map((folder) => `read(${folder})`);
  const permissions = withRules(settings.permissions, {
    allow: [...translated(allow), ...onlyRead],
    ask: translated(ask),
    deny: [...translated(deny), ...closesOriginal],
  });
  return { ...settings, env: environmentIn(copy, settings.env, home), permissions, addedFolders: [] };
}

/** Whoever installed a skill or wrote a host's tool has thereby allowed it. */
export function allowingOwnTools(
  settings: Settings,
  personalSkills: Skill[],
  { hostTools = [] }: AgentOptions,
): Settings {
  const allow = [
    ...personalSkills.map(({ kind, path }) => `read(${kind === 'skill' ? dirname(path) : path})`),
    ...hostTools.map(({ name }) => `tool(${name})`),
  ];
  return { ...settings, permissions: withRules(settings.permissions, { allow }) };
}

/** Refuses a rule that can match nothing, and a list of tools with a name that none has. */
export async function requireKnownTools(settings: Settings, { hostTools = [] }: AgentOptions): Promise<void> {
  const hasRules = Object.values(settings.permissions).some((rules) => rules.length > 0);
  if (!hasRules && !settings.onlyTools) return;
  const { requireMatchableNames } = await import('./unmatched-rules.ts');
  const hostToolNames = hostTools.map(({ name }) => name);
  requireMatchableNames(settings, hostToolNames);
}
