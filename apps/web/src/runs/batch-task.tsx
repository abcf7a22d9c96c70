// One run of one task of a batch: its answer, its check and its patch.
import { count, dollars, duration, type Entry } from '@tarn/core/views';
import type { BatchRow, TaskReport } from '@tarn/server/batch-feed';
import { getJson } from '../api.ts';
import { useLibrary } from '../library.ts';
import { useLoaded } from '../loaded.ts';
import { Problem, Status, useAttempt, usePages } from '../parts.tsx';
import { Tally } from '../review/review.tsx';
import { go, hrefOf } from '../route.ts';
import { Diff } from '../trace/diff.tsx';
import { Markdown } from '../trace/markdown.tsx';
import { AttemptState, Check } from './checks.tsx';

export const batchHref = (folder: string, ...rest: string[]): string =>
  hrefOf('batch', encodeURIComponent(folder), ...rest);

/** A row's place in an address, which also serves as the query that names it. */
export const queryOf = ({ id, model, repeat }: BatchRow): string =>
  String(new URLSearchParams({ id, model, repeat: String(repeat) }));

export const nameOf = ({ id, repeat }: BatchRow): string => (repeat > 1 ? `${id}, run ${repeat}` : id);

function Report({ report: { row, files, log }, openSteps }: { report: TaskReport; openSteps(): void }) {
  const { shown, more } = usePages(files, 25, 'start');
  const facts = [row.modelName, count(row.steps, 'step'), dollars(row.costUsd), duration(row.seconds * 1000)];
  return (
    <section aria-label="Task">
      <h2>{nameOf(row)}</h2>
      <p className="quiet">
        <Status status={row.status} /> {facts.filter(Boolean).join(' · ')}
      </p>
      {row.status === 'done' ? <Markdown text={row.text} /> : <Problem text={row.text} />}
      {row.attempts?.map(({ number, state, steps }) => (
        <p key={number} className="quiet">
          Attempt {number} <AttemptState state={state} /> {count(steps, 'step')}
        </p>
      ))}
      <p>
        <button type="button" onClick={openSteps}>
          Open its steps
        </button>
      </p>
      {row.verified !== null && <Check title="The check" passed={row.verified} output={log} />}
      {files.length ? <Tally files={files} /> : <p className="quiet">Its patch is empty.</p>}
      {Boolean(row.omitted?.length) && <p className="notice">The patch leaves out {row.omitted?.join(', ')}.</p>}
      <div className="diffs">
        {shown.map((change) => (
          <Diff key={`${change.status} ${change.path}`} change={change} />
        ))}
        {more}
      </div>
    </section>
  );
}

export function BatchTask({ folder, rowQuery }: { folder: string; rowQuery: string }) {
  const query = `${new URLSearchParams({ folder })}&${rowQuery}`;
  const { value: report, problem } = useLoaded(query, () => getJson<TaskReport>(`/batch/task?${query}`));
  const library = useLibrary();
  const opening = useAttempt();

  async function openSteps(row: BatchRow) {
    const run = library.add(nameOf(row), await getJson<Entry[]>(`/batch/entries?${query}`));
    go(hrefOf('session', run.id, 'steps'));
  }
  return (
    <>
      <a href={batchHref(folder)}>← All tasks</a>
      <Problem text={problem ?? opening.problem} />
      {report && <Report report={report} openSteps={() => opening.attempt(() => openSteps(report.row))} />}
    </>
  );
}
