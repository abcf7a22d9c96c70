import type { Profile } from '../protocol/names.ts';
import { agent } from './agent.ts';
import { applyPatch, prefersPatches } from './apply-patch.ts';
import { bash, plainBash } from './bash.ts';
import { calculator } from './calculator/calculator.ts';
import { editFile } from './edit-file.ts';
import { job } from './job.ts';
import { jsonEdit } from './json/json-edit.ts';
import { listFiles } from './list-files.ts';
import { readFile } from './read-file.ts';
import { ripgrep } from './ripgrep.ts';
import { sequentialThinking } from './sequential-thinking.ts';
import { strReplaceEditor } from './str-replace-editor.ts';
import { taskDone } from './task-done.ts';
import { todo } from './todo.ts';
import type { Tool } from './tool.ts';
import { research } from './web/research.ts';
import { webFetch } from './web/web-fetch.ts';
import { webSearch } from './web/web-search.ts';
import { wikipedia } from './web/wikipedia.ts';
import { writeFile } from './write-file.ts';

const unlessPatching = (tool: Tool): Tool => ({ ...tool, suits: (model) => !prefersPatches(model) });
const EDITORS = [unlessPatching(editFile), unlessPatching(writeFile), applyPatch];
/** A small model will otherwise make up a web address for a local file. */
const webFetchBesideFiles: Tool = {
  ...webFetch,
  description: `${webFetch.description} For the project's own files, use read_file.`,
};

/** Each schema costs tokens in every request, so a profile holds only what its job needs. */
export const TOOLS: Record<Profile, Tool[]> = {
  default: [readFile, listFiles, ...EDITORS, ripgrep, bash, job, todo, agent, webFetchBesideFiles],
  trae: [strReplaceEditor, plainBash, sequentialThinking, taskDone],
  minimal: [readFile, listFiles, editFile],
  research: [calculator, wikipedia, webSearch, webFetch, research],
};

/** What the `tools` setting can add to any profile. */
const OPTIONAL_TOOLS: Tool[] = [jsonEdit, ...TOOLS.research];

export const ALL_TOOLS: Tool[] = [...Object.values(TOOLS).flat(), jsonEdit];

export const plainName = (name: string): string => name.toLowerCase().replaceAll('_', '');

/** Failing an exact match, it ignores case and underscores, as Trae does, and then tries other agents' names. */
export function findTool(tools: Tool[], name: string): Tool | undefined {
  const isIt = (candidate: string) => plainName(candidate) === plainName(name);
  return (
    tools.find((tool) => tool.name === name) ??
    tools.find((tool) => isIt(tool.name)) ??
    tools.find((tool) => tool.otherNames?.some(isIt))
  );
}

/** The tools that a model is told of. */
export const offeredTo = (model: string, tools: Tool[]): Tool[] => tools.filter((tool) => tool.suits?.(model) ?? true);

/** A profile's tools, and those that the `tools` setting adds. */
export function chooseTools(profile: Profile, names: readonly string[], warnings: string[]): Tool[] {
  const tools = [...TOOLS[profile]];
  for (const name of names) {
    const tool = findTool(OPTIONAL_TOOLS, name);
    if (tool && !findTool(tools, tool.name)) tools.push(tool);
    if (name === 'ckg') warnings.push('Tarn has no ckg tool. It finds definitions with ripgrep, which needs no index.');
    else if (!tool && !findTool(ALL_TOOLS, name))
      warnings.push(`Tarn has no tool "${name}". \`tarn tools\` lists them.`);
  }
  return tools;
}
