import type { FileCounts } from '../protocol/index.ts';

const FILES_NAMED = 20;

const describeFile = ({ path, from, added, removed }: FileCounts) =>
  `${from ? `${from} -> ` : ''}${path} +${added} -${removed}`;

/** Tells the model which files its command has changed. */
export function describeChanges({ files, count }: { files: FileCounts[]; count: number }, label = 'Changed'): string {
  const named = files.slice(0, FILES_NAMED).map(describeFile);
  const more = count > named.length ? ` and ${count - named.length} more` : '';
  return `[${label}: ${named.join(', ')}${more}]`;
}
