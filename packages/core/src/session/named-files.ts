// A prompt that names a small file is nearly always followed by a step that reads it. Attaching it saves that step.
import { statSync } from 'node:fs';
import { relative } from 'node:path';
import { isUnder } from '../base/paths.ts';
import { readFile } from '../tools/read-file.ts';
import { strReplaceEditor } from '../tools/str-replace-editor.ts';
import type { Tool } from '../tools/tool.ts';
import type { Session } from './session.ts';

/** A longer prompt is likely to hold a pasted log, whose file names are not the user's choice. */
const PROMPT_CHARS = 2000;
/** For all the files together, so that a wrong guess costs little. */
const TOTAL_BYTES = 6000;
/** A path that ends in an extension, so that a plain word such as "test" is never taken for a file. */
const FILE_NAME = /[\w./+-]*\w\.\w+/g;
const FILE_READERS: Tool[] = [readFile, strReplaceEditor];

interface NamedFile {
  name: string;
  path: string;
  bytes: number;
}

/** Whether the model could read a file by itself, with no hook to look at the call first. */
function readsFreely({ toolbox, settings }: Session): boolean {
  return toolbox.tools.some((tool) => FILE_READERS.includes(tool)) && !settings.hooks.before_tool?.length;
}

function findInWorkspace({ workspace }: Session, name: string): NamedFile | undefined {
  try {
    const path = workspace.resolve(name);
    const stats = statSync(path);
    return stats.isFile() && isUnder(path, workspace.root) ? { name, path, bytes: stats.size } : undefined;
  } catch {
    return undefined;
  }
}

/** The user has not asked for the file to be sent, so it must be one that needs no question. */
async function isPrivate(session: Session, { name, path }: NamedFile): Promise<boolean> {
  const { workspace } = session;
  const { ignoresFile } = await import('../workspace/walk.ts');
  const { gate } = await session.safeguards();
  if (FILE_READERS.some((tool) => gate.restrictsTool(tool.name))) return true;
  const withAndWithoutLinks = [workspace.absolute(name), path];
  return withAndWithoutLinks.some(
    (each) => gate.secrecy.conceals(each) || ignoresFile(workspace.root, relative(workspace.root, each)),
  );
}

/** The small files of the workspace that a prompt names, leaving out those that the model has already read. */
export async function smallFilesNamedIn(session: Session, prompt: string): Promise<string[]> {
  if (prompt.length > PROMPT_CHARS || !readsFreely(session)) return [];
  const chosen: string[] = [];
  let bytesLeft = TOTAL_BYTES;
  for (const name of new Set(prompt.match(FILE_NAME))) {
    const file = findInWorkspace(session, name);
    if (!file || file.bytes > bytesLeft || session.seen.has(file.path)) continue;
    if (await isPrivate(session, file)) continue;
    chosen.push(name);
    bytesLeft -= file.bytes;
  }
  return chosen;
}
