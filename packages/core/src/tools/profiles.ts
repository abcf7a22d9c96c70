import type { Profile } from '../protocol/names.ts';
import { bash, plainBash } from './bash.ts';
import { calculator } from './calculator.ts';
import { editFile } from './edit-file.ts';
import { job } from './job.ts';
import { jsonEdit } from './json-edit.ts';
import { listFiles } from './list-files.ts';
import { readFile } from './read-file.ts';
import { research } from './research.ts';
import { ripgrep } from './ripgrep.ts';
import { sequentialThinking } from './sequential-thinking.ts';
import { strReplaceEditor } from './str-replace-editor.ts';
import { taskDone } from './task-done.ts';
import type { Tool } from './tool.ts';
import { webFetch } from './web-fetch.ts';
import { webSearch } from './web-search.ts';
import { wikipedia } from './wikipedia.ts';
import { writeFile } from './write-file.ts';

/** Each schema costs tokens in every request, so a profile holds only what its job needs. */
export const TOOLS: Record<Profile, Tool[]> = {
  default: [readFile, listFiles, editFile, writeFile, ripgrep, bash, job, webFetch],
  trae: [strReplaceEditor, plainBash, sequentialThinking, taskDone],
  minimal: [readFile, listFiles, editFile],
  research: [calculator, wikipedia, webSearch, webFetch, research],
};

/** What the `tools` setting can add to any profile. */
export const OPTIONAL_TOOLS: Tool[] = [jsonEdit, ...TOOLS.research];

const plain = (name: string) => name.toLowerCase().replaceAll('_', '');

/** Ignores case and underscores, as Trae does. */
export const findTool = (tools: Tool[], name: string): Tool | undefined =>
  tools.find((tool) => plain(tool.name) === plain(name));
