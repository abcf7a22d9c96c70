// Reads what a session needs of the files for agents, and accounts for each one that it finds.
import { realpathSync } from 'node:fs';
import { findInAnyCase } from '../../base/any-case.ts';
import type { Finding } from '../../protocol/index.ts';
import { describeScope, startingInstructions } from './instructions.ts';
import { emptyReport } from './report.ts';
import { skillsIn } from './skills.ts';
import { subagentsIn } from './subagents.ts';
import type { AgentFiles, Places, Report, Skill, Subagent } from './types.ts';

/** What other agents keep in a project, and Tarn does not read. */
const UNSUPPORTED: Partial<Record<Finding['kind'], string[]>> = {
  instructions: ['.windsurf', '.windsurfrules', '.clinerules', '.claude/output-styles'],
  skill: ['.github/skills', '.cursor/skills', '.gemini/skills', '.codex/skills'],
  command: ['.github/prompts', '.cursor/commands', '.gemini/commands'],
  subagent: ['.github/agents', '.github/chatmodes', '.cursor/agents', '.gemini/agents', '.codex/agents'],
  settings: ['.claude-plugin', '.cursor/mcp.json', '.vscode/mcp.json', '.codex/config.toml', '.opencode'],
};

/** These can keep an agent from files or commands, so the user must not believe that they hold. */
const UNSUPPORTED_RESTRICTIONS = [
  '.cursorignore',
  '.cursor/cli.json',
  '.cursor/hooks.json',
  '.geminiignore',
  '.gemini/settings.json',
  '.aiexclude',
  '.aiderignore',
  '.clineignore',
  '.codex/rules',
  '.github/hooks',
  'opencode.json',
];

function reportUnsupported(folder: string, { findings, warnings }: Report): void {
  const present = (names: string[]) => names.flatMap((name) => findInAnyCase(folder, name) ?? []);
  for (const [kind, names] of Object.entries(UNSUPPORTED) as [Finding['kind'], string[]][]) {
    for (const path of present(names)) findings.push({ state: 'unsupported', kind, path, what: 'all of it' });
  }
  const restrictions = present(UNSUPPORTED_RESTRICTIONS);
  for (const path of restrictions) findings.push({ state: 'unsupported', kind: 'settings', path, what: 'all of it' });
  if (restrictions.length) {
    warnings.push(`Tarn does not read ${restrictions.join(', ')}. Give any restrictions there as deny rules.`);
  }
}

/** The last of each name, which is the nearest. One that it replaces is reported, unless both are the same file. */
function nearestOfEachName<Item extends Skill | Subagent>(items: Item[], { findings }: Report): Item[] {
  const byName = new Map(items.map((item) => [item.name, item]));
  for (const item of items) {
    const { name, path } = item;
    const kind = 'kind' in item ? item.kind : 'subagent';
    const winner = byName.get(name) ?? item;
    if (winner === item) {
      findings.push({ state: 'loaded', kind, path, what: kind === 'subagent' ? name : `/${name}` });
    } else if (realpathSync(winner.path) !== realpathSync(path)) {
      findings.push({ state: 'unsupported', kind, path, what: `the whole file: ${winner.path} has the same name` });
    }
  }
  return [...byName.values()];
}

export async function survey(places: Places): Promise<AgentFiles> {
  const { home, claude, top, folders } = places;
  const report = emptyReport();
  // They are read again, with their warnings, for the first request.
  for (const instruction of await startingInstructions(places, { findings: report.findings, warnings: [] })) {
    report.findings.push({
      state: 'loaded',
      kind: 'instructions',
      path: instruction.path,
      what: describeScope(instruction),
    });
  }
  const skills: Skill[] = [];
  const subagents: Subagent[] = [];
  async function read(base: string | undefined, limit: string | undefined): Promise<void> {
    if (!base) return;
    skills.push(...(await skillsIn(base, limit, report)));
    subagents.push(...(await subagentsIn(base, limit, report)));
  }
  await read(claude, undefined);
  await read(findInAnyCase(home, '.agents'), undefined);
  for (const folder of folders.filter((each) => each !== home)) {
    await read(findInAnyCase(folder, '.claude'), top);
    await read(findInAnyCase(folder, '.agents'), top);
    reportUnsupported(folder, report);
  }
  return { skills: nearestOfEachName(skills, report), subagents: nearestOfEachName(subagents, report), ...report };
}
