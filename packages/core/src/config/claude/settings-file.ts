// Reads Claude Code's `settings.json` as a configuration of Tarn's.
import * as z from 'zod';
import { readText } from '../../base/read-text.ts';
import { count, oneLine } from '../../base/wording.ts';
import type { Finding } from '../../protocol/index.ts';
import { parseDocument } from '../json.ts';
import { EFFECTS, type Effect } from '../permissions.ts';
import { checked } from '../read-file.ts';
import { type Config, type Hook, type HookEvent, section } from '../schema.ts';
import type { FoundSettings } from './locate.ts';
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
const PERMISSIONS = { allow: rules, ask: rules, deny: rules, additionaldirectories: z.array(z.string()) };
const SETTINGS = {
  permissions: section(PERMISSIONS),
  hooks: z.record(z.string(), z.unknown()),
  disableallhooks: z.boolean(),
};
const SettingsFile = section(SETTINGS);
type SettingsFile = z.infer<typeof SettingsFile>;

/** Settings that can keep Claude Code from files, hosts or servers. The user must not believe that they hold. */
const RESTRICTING_SETTINGS = [
  'sandbox',
  'ignorepatterns',
  'claudemdexcludes',
  'disabledmcpjsonservers',
  'permissions.disablebypasspermissionsmode',
];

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
      const rules = translateRule(effect, written, anchors);
      if (!rules.length) leftOut.push(`${effect} ${written}`);
      value[effect] = [...new Set([...value[effect], ...rules])];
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
        const [onlyIf] = condition ? translateRule('deny', condition, anchors) : [];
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

function unsupportedSettings(file: SettingsFile): string[] {
  const inPermissions = Object.keys(file.permissions ?? {}).filter((name) => !(name in PERMISSIONS));
  const atTop = Object.keys(file).filter((name) => name !== '$schema' && !(name in SETTINGS));
  return [...atTop, ...inPermissions.map((name) => `permissions.${name}`)];
}

/** A file that cannot be read is an error, since its deny rules would otherwise fail to hold. */
function readSettingsFile({ path, anchors, isPersonal }: FoundSettings) {
  const document = parseDocument(readText(path), path);
  const file = checked(SettingsFile, document.value ?? {}, document, path);
  const permissions = translateRules(file, anchors);
  const hooks = translateHooks(file, anchors);
  // Hooks run in the sandbox, which hides the home folder.
  if (isPersonal && Object.keys(hooks.value).length) permissions.value.allow.push(`read(${anchors.slash}/hooks)`);
  const config: Config = {
    permissions: permissions.value,
    hooks: hooks.value,
    add_dirs: file.permissions?.additionaldirectories,
  };

  // Reversed, the deny rules come first, and it matters most to hear of those.
  const unmatched = permissions.leftOut.toReversed();
  const settings = unsupportedSettings(file);
  const unsupported = [
    ...unmatched.map((rule) => `the rule ${rule}`),
    ...hooks.leftOut,
    ...settings.map((name) => `the setting ${name}`),
  ];
  const findings = unsupported.map((what): Finding => ({ state: 'unsupported', kind: 'settings', path, what }));
  const warnings: string[] = [];
  if (unmatched.length) {
    warnings.push(
      `${path}: ${count(unmatched.length, 'rule')} can match nothing in Tarn: ${oneLine(unmatched.join(', '), 200)}`,
    );
  }
  if (hooks.leftOut.length) warnings.push(`${path}: Tarn does not run ${hooks.leftOut.join(', ')}.`);
  const restricting = settings.filter((name) => RESTRICTING_SETTINGS.includes(name));
  if (restricting.length) warnings.push(`${path}: any restrictions in ${restricting.join(', ')} do not hold in Tarn.`);
  return { path, config, warnings, findings, disablesHooks: file.disableallhooks };
}

/** `found` has the nearest file first, which is the one that decides whether the hooks of them all are turned off. */
export function readClaudeSettings(found: FoundSettings[]) {
  const files = found.map(readSettingsFile);
  const areHooksOff = files.find(({ disablesHooks }) => disablesHooks !== undefined)?.disablesHooks;
  return areHooksOff ? files.map((file) => ({ ...file, config: { ...file.config, hooks: {} } })) : files;
}
