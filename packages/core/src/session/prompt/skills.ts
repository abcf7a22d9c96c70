import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findRepository } from '../../base/git.ts';
import { isUnder } from '../../base/paths.ts';
import { readText } from '../../base/read-text.ts';
import { oneLine } from '../../base/wording.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { SessionInfo } from '../../protocol/index.ts';

type Skill = SessionInfo['skills'][number];

async function readSkill(path: string, name: string): Promise<Skill> {
  const head = /^\s*---[ \t]*\n(.*?)\n---/s.exec(readText(path).replace(/\r\n?/g, '\n'))?.[1] ?? '';
  // People write colons and hashes unquoted, which is not YAML. So only this field is read, and a plain one as it stands.
  const written = /^description[ \t]*:(.*(?:\n(?:[ \t].*)?$)*)/im.exec(head)?.[1]?.trim() ?? '';
  const description = /^['"|>]/.test(written) ? (await import('yaml')).parse(`a: ${written}`).a : written;
  if (!description) throw new Error('its front matter has no description');
  return { name, description: oneLine(description, 1024), path };
}

/** Each `.agents/skills/NAME/SKILL.md` of the home folder, the repository and the workspace. The nearest of a name wins. */
export async function findSkills(cwd: string, home: string, warnings: string[]): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  const top = findRepository(cwd)?.top ?? cwd;
  for (const base of new Set([home, top, cwd])) {
    const folder = join(base, '.agents/skills');
    for (const name of existsSync(`${folder}/`) ? readdirSync(folder).sort() : []) {
      const path = ['SKILL.md', 'skill.md'].map((file) => join(folder, name, file)).find(existsSync);
      // A skill's folder can be read without a question, so a project's may not lead out of the project.
      if (!path || (base !== home && ![path, dirname(path)].every((part) => isUnder(realpathSync(part), top))))
        continue;
      await readSkill(path, name.toLowerCase()).then(
        (skill) => skills.set(skill.name, skill),
        (error) => warnings.push(`The skill in ${path} is left out: ${oneLine(messageOf(error), 200)}`),
      );
    }
  }
  return [...skills.values()];
}

export const describeSkills = (skills: Skill[]): string =>
  skills.length
    ? `\n\nSkills. When one fits the task, read its file first and follow it:\n${skills.map(({ name, description, path }) => `- ${name} (${path}): ${description}`).join('\n')}`
    : '';
