// Skills and commands. Each is a prompt in a file; a skill also has a folder of its own.
import { realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { findInAnyCase, namesIn } from '../../base/any-case.ts';
import { isUnder } from '../../base/paths.ts';
import { oneLine } from '../../base/wording.ts';
import { filesUnder, isFile, isFolder, MarkdownFile, requireTextWithin } from './markdown-file.ts';
import { readOrReport } from './report.ts';
import { INLINE_COMMAND } from './skill-text.ts';
import type { Report, Skill } from './types.ts';

/** A file never grants rights, so `allowed-tools` is among these. */
const UNSUPPORTED_FIELDS = [
  'allowed-tools',
  'disallowed-tools',
  'model',
  'effort',
  'context',
  'agent',
  'hooks',
  'paths',
];

type Source = Pick<Skill, 'name' | 'path' | 'kind'>;

const commandName = (name: string) => name.trim().toLowerCase().replace(/\s+/g, '-');

/** People sort skills into folders by topic, so a folder that is no skill is looked into, once. */
function skillFiles(folder: string, mayDescend = true): string[] {
  const subfolders = namesIn(folder).map((name) => join(folder, name));
  return subfolders
    .filter(isFolder)
    .flatMap((each) => findInAnyCase(each, 'SKILL.md') ?? (mayDescend ? skillFiles(each, false) : []))
    .filter(isFile);
}

/** Commands come first, so that a skill of the same name replaces one. */
function sourcesIn(base: string): Source[] {
  const commandsFolder = findInAnyCase(base, 'commands') ?? base;
  const commands = filesUnder(base, 'commands', /\.md$/i).map((path): Source => {
    const name = relative(commandsFolder, path).replace(/\.md$/i, '').replaceAll('/', ':');
    return { kind: 'command', name: commandName(name), path };
  });
  const skillsFolder = findInAnyCase(base, 'skills');
  const skills = (skillsFolder ? skillFiles(skillsFolder) : []).map(
    (path): Source => ({ kind: 'skill', name: commandName(basename(dirname(path))), path }),
  );
  return [...commands, ...skills];
}

async function readSkill(source: Source, top: string | undefined, report: Report): Promise<Skill> {
  const { kind, path, name } = source;
  if (top) requireTextWithin(top, path);
  if (top && !isUnder(realpathSync(dirname(path)), top)) throw new Error('its folder lies outside the project');
  const file = await MarkdownFile.read(path);
  const description = `${file.text('description')} ${file.text('when_to_use')}`.trim();
  const isForModel = description !== '' && !file.flag('disable-model-invocation');
  if (kind === 'skill' && !description) {
    report.warnings.push(`The skill in ${path} has no description, so only /${name} uses it.`);
  }
  const unsupported = file.fieldsAmong(UNSUPPORTED_FIELDS).map((field) => `the field ${field}`);
  if (INLINE_COMMAND.test(file.body)) unsupported.push('running !`commands` beforehand; the model is told to run them');
  for (const what of unsupported) report.findings.push({ state: 'unsupported', kind, path, what });
  const firstLine = /[^#\s].*/.exec(file.body)?.[0] ?? name;
  return {
    ...source,
    description: oneLine(description || firstLine, 1024),
    argumentHint: oneLine(file.text('argument-hint'), 200) || undefined,
    isForModel,
    isPersonal: !top,
    isForUser: file.flag('user-invocable') ?? true,
  };
}

/** `base` is a folder such as `.claude`. `top` is undefined if it is the user's own. */
export async function skillsIn(base: string, top: string | undefined, report: Report): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const source of sourcesIn(base)) {
    const skill = await readOrReport(report, source, () => readSkill(source, top, report));
    if (skill) skills.push(skill);
  }
  return skills;
}
