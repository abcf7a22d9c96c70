// The settings of one session, which follow from the configuration and from where and with what the session works.
import { dirname } from 'node:path';
import { isUnder } from '../base/paths.ts';
import { withRules } from '../config/permissions.ts';
import type { Settings } from '../config/settings.ts';
import type { AgentOptions, SessionInfo } from '../protocol/index.ts';
import type { Copy } from '../workspace/copy/copy.ts';

/** Has the environment (an active virtual one, say) and the rules mean the copy, and closes the original to edits. */
export function movedIntoCopy(settings: Settings, copy: Copy, home: string, sealed: boolean): Settings {
  const variables = Object.entries(settings.env).map(([name, value]) => [name, value && copy.translate(value)]);
  const translated = (rules: readonly string[]) =>
    rules.map((rule) => copy.translate(rule.replace('(~/', `(${home}/`)));
  const { allow, ask, deny } = settings.permissions;
  // A sealed copy can write nowhere else anyway.
  const closesOriginal = sealed || isUnder(copy.root, copy.source) ? [] : [`write(${copy.source})`];
  const added = { allow: translated(allow), ask: translated(ask), deny: [...translated(deny), ...closesOriginal] };
  return { ...settings, env: Object.fromEntries(variables), permissions: withRules(settings.permissions, added) };
}

/** Whoever installed a skill or wrote a host's tool has thereby allowed it. */
export function allowingOwnTools(
  settings: Settings,
  skills: SessionInfo['skills'],
  { hostTools = [] }: AgentOptions,
): Settings {
  const allow = [
    ...skills.map(({ path }) => `read(${dirname(path)})`),
    ...hostTools.map(({ name }) => `tool(${name})`),
  ];
  return { ...settings, permissions: withRules(settings.permissions, { allow }) };
}
