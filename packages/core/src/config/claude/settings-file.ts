// Reads Claude Code's `settings.json` as a configuration of Tarn's.
import * as z from 'zod';
import { readText } from '../../base/read-text.ts';
import { count, oneLine } from '../../base/wording.ts';
import type { Finding } from '../../protocol/index.ts';
import { parseDocument } from '../json.ts';
import { EFFECTS, type Effect } from '../permissions.ts';
import { checked } from '../read-file.ts';
import { type Config, type Hook, type HookEvent, section } from '../schema.ts';
import { type Anchors, translateRule } from './rules.ts';

const EVENTS: Record<string, HookEvent> = {
  pretooluse: 'before_tool',
  posttooluse: 'after_tool',
  stop: 'turn_end',
  sessionstart: 'session_start',
  userpromptsubmit: 'prompt',
};

const rules = z.array(z.string());
const Handler = section({
  type: z.string(),
  command: z.string(),
  args: z.array(z.string()),
  timeout: z.coerce.number().nonnegative(),
  if: z.string(),
});
const HookGroups = z.array(section({ matcher: z.string(), hooks: z.array(Handler) }));
/** A section's keys are read in lower case. */
const SettingsFile = section({
  permissions: section({ allow: rules, ask: rules, deny: rules, additionaldirectories: z.array(z.string()) }),
  hooks: z.record(z.string(), z.unknown()),
});
type SettingsFile = z.infer<typeof SettingsFile>;

/** A part of the file in Tarn's terms, and what had to be left out of it. */
interface Translated<Value> {
  value: Value;
  leftOut: string[];
}

function translateRules({ permissions }: SettingsFile, anchors: Anchors): Translated<Record<Effect, string[]>> {
  const value: Record<Effect, string[]> = { allow: [], ask: [], deny: [] };
  const leftOut: string[] = [];
  for (const effect of EFFECTS) {
    for (const written of permissions?.[effect] ?? []) {
      const rule = translateRule(effect, written, anchors);
      if (!rule) leftOut.push(`${effect} ${written}`);
      else if (!value[effect].includes(rule)) value[effect].push(rule);
    }
  }
  return { value, leftOut };
}

/** With `args`, the command is a program and each argument is one word, in which only variables are filled in. */
function commandLineOf(command: string, args: string[] | undefined): string {
  if (!args) return command;
  const quoted = (word: string) => `"${word.replace(/["`\\]|\$(?!\{\w+\})/g, '\\$&')}"`;
  return [command, ...args].map(quoted).join(' ');
}

function translateHooks(file: SettingsFile, anchors: Anchors): Translated<Partial<Record<HookEvent, Hook[]>>> {
  const value: Partial<Record<HookEvent, Hook[]>> = {};
  const leftOut: string[] = [];
  for (const [name, written] of Object.entries(file.hooks ?? {})) {
    const event = EVENTS[name.toLowerCase()];
    const groups = HookGroups.safeParse(written, { jitless: true }).data;
    if (!event || !groups?.every(({ hooks }) => hooks)) {
      leftOut.push(event ? `${name} hooks that are not a list of {matcher, hooks}` : `${name} hooks`);
      continue;
    }
    for (const { matcher, hooks = [] } of groups) {
      for (const { type = 'command', command, args, timeout, if: condition } of hooks) {
        if (type.toLowerCase() !== 'command' || !command) {
          leftOut.push(`a ${name} hook of type ${type}`);
          continue;
        }
        const onlyIf = condition && translateRule('deny', condition, anchors);
        const hook = {
          command: commandLineOf(command, args),
          timeout,
          claude: { matcher, onlyIf, project: anchors.dot },
        };
        value[event] = [...(value[event] ?? []), hook];
      }
    }
  }
  return { value, leftOut };
}

function otherSettings({ permissions = {}, hooks: _hooks, $schema: _schema, ...others }: SettingsFile): string[] {
  const { allow: _allow, ask: _ask, deny: _deny, additionaldirectories: _folders, ...otherPermissions } = permissions;
  const names = [...Object.keys(others), ...Object.keys(otherPermissions).map((name) => `permissions.${name}`)];
  return names.map((name) => `the setting ${name}`);
}

/** A file that cannot be read is an error, since its deny rules would otherwise fail to hold. */
export function readClaudeSettings(path: string, anchors: Anchors) {
  const document = parseDocument(readText(path), path);
  const file = checked(SettingsFile, document.value ?? {}, document, path);
  const permissions = translateRules(file, anchors);
  const hooks = translateHooks(file, anchors);
  // Hooks run in the sandbox, which hides the home folder.
  const hasHooksAtHome = anchors.slash.startsWith('~') && Object.keys(hooks.value).length > 0;
  if (hasHooksAtHome) permissions.value.allow.push('read(~/.claude/hooks)');
  const config: Config = {
    permissions: permissions.value,
    hooks: hooks.value,
    add_dirs: file.permissions?.additionaldirectories,
  };

  // Reversed, the deny rules come first, and it matters most to hear of those.
  const unmatched = permissions.leftOut.toReversed();
  const unsupported = [...unmatched.map((rule) => `the rule ${rule}`), ...hooks.leftOut, ...otherSettings(file)];
  const findings = unsupported.map((what): Finding => ({ state: 'unsupported', kind: 'settings', path, what }));
  const warnings: string[] = [];
  if (unmatched.length) {
    warnings.push(
      `${path}: ${count(unmatched.length, 'rule')} can match nothing in Tarn: ${oneLine(unmatched.join(', '), 200)}`,
    );
  }
  if (hooks.leftOut.length) warnings.push(`${path}: Tarn does not run ${hooks.leftOut.join(', ')}.`);
  return { config, warnings, findings };
}
