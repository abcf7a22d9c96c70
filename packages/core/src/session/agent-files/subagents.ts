import { basename } from 'node:path';
import { oneLine } from '../../base/wording.ts';
import { mcpToolPattern, tarnToolFor } from '../../config/claude/tool-names.ts';
import { ALL_TOOLS, findTool } from '../../tools/profiles.ts';
import { filesUnder, MarkdownFile, requireTextWithin } from './markdown-file.ts';
import { readOrReport } from './report.ts';
import type { Report, Subagent } from './types.ts';

const UNSUPPORTED_FIELDS = ['hooks', 'mcpServers', 'skills', 'memory', 'isolation', 'background', 'effort', 'maxTurns'];

/** Tarn's name for a tool in a list such as `Read, Bash(git:*)`. Undefined if it has no such tool. */
function toolNamed(written: string): string | undefined {
  const name = written.replace(/\(.*/s, '').trim();
  if (name === '*') return name;
  return mcpToolPattern(name) ?? tarnToolFor(name) ?? findTool(ALL_TOOLS, name)?.name;
}

/** Some files part the names by spaces alone. */
const toolList = (file: MarkdownFile, field: string) =>
  file.list(field)?.flatMap((item) => item.match(/[^\s(]+(\(.*?\))?/g) ?? []);

async function readSubagent(path: string, top: string | undefined, report: Report): Promise<Subagent> {
  if (top) requireTextWithin(top, path);
  const file = await MarkdownFile.read(path);
  const description = oneLine(file.text('description'), 1024);
  if (!description) throw new Error('its front matter has no description');
  const tools = toolList(file, 'tools');
  const isPlanner = file.text('permissionMode').toLowerCase() === 'plan';
  // Cursor reads these files too, and has a field of its own for that.
  const readOnly = isPlanner || Boolean(file.flag('readonly'));
  const model = file.text('model');

  const fields = file.fieldsAmong(isPlanner ? UNSUPPORTED_FIELDS : [...UNSUPPORTED_FIELDS, 'permissionMode']);
  const unsupported = [
    ...fields.map((field) => `the field ${field}`),
    ...(tools ?? []).filter((name) => !toolNamed(name)).map((name) => `the tool ${name}`),
    ...(tools ?? []).filter((name) => toolNamed(name) && name.includes('(')).map((name) => `the limit in ${name}`),
  ];
  for (const what of unsupported) report.findings.push({ state: 'unsupported', kind: 'subagent', path, what });
  return {
    path,
    name: oneLine(file.text('name') || basename(path).replace(/\.md$/i, ''), 64).toLowerCase(),
    description,
    prompt: file.body,
    tools: tools?.flatMap((name) => toolNamed(name) ?? []),
    withheldTools: toolList(file, 'disallowedTools')?.flatMap((name) => toolNamed(name) ?? []) ?? [],
    model: model && model.toLowerCase() !== 'inherit' ? model : undefined,
    readOnly,
  };
}

/** `base` is a folder such as `.claude`. `top` is undefined if it is the user's own. */
export async function subagentsIn(base: string, top: string | undefined, report: Report): Promise<Subagent[]> {
  const subagents: Subagent[] = [];
  for (const path of filesUnder(base, 'agents', /^(?!readme\.).*\.md$/i)) {
    const subagent = await readOrReport(report, { kind: 'subagent', path }, () => readSubagent(path, top, report));
    if (subagent) subagents.push(subagent);
  }
  return subagents;
}
