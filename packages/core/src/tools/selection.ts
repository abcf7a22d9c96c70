// Lists in which people name tools: `--tools`, a subagent's file, rules and hooks.
import { wildcard } from '../base/wildcard.ts';
import type { Access } from '../protocol/index.ts';
import { applyPatch } from './apply-patch.ts';
import { bash } from './bash.ts';
import { editFile } from './edit-file.ts';
import { job } from './job.ts';
import { readFile } from './read-file.ts';
import { strReplaceEditor } from './str-replace-editor.ts';
import type { Tool } from './tool.ts';
import { writeFile } from './write-file.ts';

const USUAL_EDITORS = [editFile.name, writeFile.name];

/** Tools that come with others: some models edit by patches alone, and a job is a command's. */
const COMES_WITH = new Map([
  [applyPatch.name, USUAL_EDITORS],
  [job.name, [bash.name]],
]);

/** Whether a list of names, in which `*` stands for anything, takes in a tool. */
export function includesTool(patterns: readonly string[], { name }: Tool): boolean {
  const names = [name, ...(COMES_WITH.get(name) ?? [])];
  return patterns.some((pattern) => names.some((each) => wildcard(pattern.toLowerCase()).test(each.toLowerCase())));
}

/** A rule or a hook that names a usual tool also holds for any other tool that does its job in this call. */
export function usualToolsFor({ name }: Tool, accesses: Access[]): string[] {
  const isEdit = accesses.some(({ kind }) => kind === 'write');
  if (isEdit) return USUAL_EDITORS.includes(name) ? [] : USUAL_EDITORS;
  return name === strReplaceEditor.name ? [readFile.name] : [];
}
