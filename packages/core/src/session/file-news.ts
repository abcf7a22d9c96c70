import type { FileChange } from '../protocol/index.ts';

const FILES_NAMED = 20;

/** Tells the model which files its command has changed. */
export function describeChanges({ files, count }: { files: Omit<FileChange, 'diff'>[]; count: number }): string {
  const named = files.slice(0, FILES_NAMED).map(({ path, added, removed }) => `${path} +${added} -${removed}`);
  const more = count > named.length ? ` and ${count - named.length} more` : '';
  return `[Changed: ${named.join(', ')}${more}]`;
}
