// Instructions for a subfolder or for certain files are appended once the agent works there, so the cached prefix stands.
import { resolve } from 'node:path';
import type { Access } from '../protocol/index.ts';
import type { Turn } from './turn.ts';

const PATH_WORD = /[\p{L}\p{N}_@./+-]+/gu;
const WORDS_TRIED = 50;

/** The paths that a call may have worked on. Which of a command's words are paths shows later, by whether they exist. */
export function pathsIn(accesses: Access[], root: string, shellFolder = root): string[] {
  return accesses.flatMap((access) => {
    if ('path' in access) return resolve(root, access.path);
    if (access.kind !== 'run') return [];
    const words = access.command.match(PATH_WORD)?.slice(0, WORDS_TRIED) ?? [];
    return ['.', ...words].map((word) => resolve(root, shellFolder, word));
  });
}

/** The history says what the model has been told, so this is right after a resume, a rewind or a compaction too. */
export async function addLocalInstructions(turn: Turn): Promise<void> {
  const paths = new Set(turn.tally.newPaths.splice(0));
  if (!paths.size) return;
  const { system, messages } = turn.history;
  const told = [system, ...messages.filter((message) => message.role === 'user').map(({ text }) => text)];
  for (const text of await turn.instructionsFor([...paths], told)) turn.record({ type: 'user', origin: 'note', text });
}
