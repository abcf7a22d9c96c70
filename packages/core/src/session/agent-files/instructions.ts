// Finds the instruction files that Tarn, Claude Code, Codex, Gemini CLI, Cursor and Copilot read.
import { basename, join } from 'node:path';
import { findInAnyCase } from '../../base/any-case.ts';
import { oneLine } from '../../base/wording.ts';
import { filesUnder, isFile, MarkdownFile, requireTextWithin } from './markdown-file.ts';
import { readOrReport } from './report.ts';
import type { Places, Report } from './types.ts';

/** About 50,000 tokens. */
const FILE_CHARS = 200_000;

type Scope =
  | { when: 'always' }
  /** The globs start from `folder`. */
  | { when: 'matching'; globs: string[]; folder: string }
  /** The model is told that it exists, and decides whether to read it. */
  | { when: 'asked'; description: string };

export interface Instruction {
  path: string;
  text: string;
  scope: Scope;
  /** It is the user's own, and no part of the project. */
  isPersonal: boolean;
}

/** `rule` holds always unless it has globs. `optional` holds only where its front matter says so. */
type Format = 'plain' | 'rule' | 'optional';

interface Source {
  path: string;
  format: Format;
}

const plainFiles = (folder: string, names: string[]): Source[] =>
  names
    .flatMap((name) => findInAnyCase(folder, name) ?? [])
    .filter(isFile)
    .map((path) => ({ path, format: 'plain' }));

const ruleFiles = (folder: string, subfolder: string, format: Format): Source[] =>
  filesUnder(folder, subfolder, /\.mdc?$/i).map((path) => ({ path, format }));

/** The first name replaces the second. */
const agentsFile = (folder: string): Source[] => plainFiles(folder, ['AGENTS.override.md', 'AGENTS.md']).slice(0, 1);

function personalSources({ own, home, claude }: Places): Source[] {
  return [
    ...plainFiles(own, ['AGENTS.md', 'CLAUDE.md']),
    ...plainFiles(claude, ['CLAUDE.md']),
    ...ruleFiles(claude, 'rules', 'rule'),
    ...agentsFile(join(home, '.codex')),
    ...plainFiles(home, ['.gemini/GEMINI.md']),
  ];
}

function projectSources(folder: string): Source[] {
  return [
    ...agentsFile(folder),
    ...plainFiles(folder, ['CLAUDE.md', 'GEMINI.md', '.github/copilot-instructions.md', '.cursorrules']),
    ...plainFiles(folder, ['.claude/CLAUDE.md']),
    ...ruleFiles(folder, '.claude/rules', 'rule'),
    ...ruleFiles(folder, '.cursor/rules', 'optional'),
    ...ruleFiles(folder, '.github/instructions', 'optional'),
    ...plainFiles(folder, ['CLAUDE.local.md']),
  ];
}

function scopeOf(file: MarkdownFile, { path, format }: Source, folder: string): Scope {
  if (format === 'plain' || file.flag('alwaysApply')) return { when: 'always' };
  const globs = file.list('paths') ?? file.list('globs') ?? file.list('applyTo') ?? [];
  if (globs.length === 1 && globs[0] === '**') return { when: 'always' };
  if (globs.length) return { when: 'matching', globs, folder };
  if (format === 'rule') return { when: 'always' };
  return { when: 'asked', description: oneLine(file.text('description') || basename(path), 1024) };
}

export async function readInstructionFile(path: string): Promise<MarkdownFile> {
  const file = await MarkdownFile.read(path);
  if (file.body.length > FILE_CHARS) {
    throw new Error(
      `it is longer than ${FILE_CHARS.toLocaleString('en')} characters; shorten it, or split it by folder`,
    );
  }
  return file;
}

/** `top` is undefined for the user's own files, which may link anywhere. */
async function readAll(sources: Source[], folder: string, top: string | undefined, report: Report) {
  const instructions: Instruction[] = [];
  for (const source of sources) {
    const { path } = source;
    const file = await readOrReport(report, { kind: 'instructions', path }, async () => {
      if (top) requireTextWithin(top, path);
      return readInstructionFile(path);
    });
    if (file?.body)
      instructions.push({ path, text: file.body, scope: scopeOf(file, source, folder), isPersonal: !top });
  }
  return instructions;
}

export const instructionsIn = (folder: string, top: string, report: Report): Promise<Instruction[]> =>
  readAll(projectSources(folder), folder, top, report);

/** The user's own, then those from the repository's top down to the workspace. */
export async function startingInstructions(places: Places, report: Report) {
  const { top, folders } = places;
  const instructions = await readAll(personalSources(places), top, undefined, report);
  for (const folder of folders) instructions.push(...(await instructionsIn(folder, top, report)));
  return instructions;
}

export function describeScope({ scope }: Instruction): string {
  if (scope.when === 'always') return 'sent at the start';
  if (scope.when === 'asked') return 'listed for the model to read';
  return `sent on work with ${scope.globs.join(', ')}`;
}
