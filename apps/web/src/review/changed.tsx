import { count, type FileCounts } from '@tarn/core/views';
import { usePages } from '../parts.tsx';
import { hrefOf } from '../route.ts';
import type { Run } from '../run.ts';
import { FileLine } from '../trace/diff.tsx';
import { useChanges } from './source.ts';

/**
 * What the run has changed in all. During a turn the journal's running account serves, which costs no request but lists
 * only some of very many files, and none of a job's.
 */
export function useChangedFiles(run: Run): { files: FileCounts[]; total: number } {
  const { changed, changedCount, timeline } = run.past.steps;
  const { value } = useChanges(run, {}, timeline.all.length > 0 && !run.activity.running);
  if (value) return { files: value, total: value.length };
  return { files: [...changed].map(([path, counts]) => ({ ...counts, path })), total: changedCount };
}

export function Changed({ run }: { run: Run }) {
  const { files, total } = useChangedFiles(run);
  const { shown, more } = usePages(files, 20, 'start');
  if (!total) return null;
  return (
    <section aria-label="Changed files">
      <h2>
        <a href={hrefOf('session', run.id, 'review')}>{count(total, 'changed file')}</a>
      </h2>
      {shown.map((file) => (
        <FileLine key={file.path} {...file} />
      ))}
      {more}
    </section>
  );
}
