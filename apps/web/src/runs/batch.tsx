// A batch's output folder, as a table of its tasks.
import { count, dollars, duration } from '@tarn/core/views';
import type { BatchRow, BatchTable, ModelSummary } from '@tarn/server/batch-feed';
import { useEffect, useState } from 'react';
import { getJson } from '../api.ts';
import { percent } from '../figures.ts';
import { useLoaded } from '../loaded.ts';
import { Problem, Status, usePages } from '../parts.tsx';
import { FindBox } from '../review/find-box.tsx';
import { go } from '../route.ts';
import { Header } from '../shell/header.tsx';
import { BatchTask, batchHref, nameOf, queryOf } from './batch-task.tsx';
import { Verdict } from './checks.tsx';

/** A batch may still be running. */
const POLL_MS = 5000;

const FILTERS: Record<string, (row: BatchRow) => boolean> = {
  'All runs': () => true,
  'Passed the check': ({ verified }) => verified === true,
  'Failed the check': ({ verified }) => verified === false,
  'Did not finish': ({ status }) => status !== 'done',
};

function figuresOf({ rows, done, errors, checked, passed, passRate, passAtK, costUsd }: ModelSummary): string[][] {
  const rate = passRate && `${percent(passRate.value)} (${percent(passRate.low)} to ${percent(passRate.high)})`;
  return [
    ['Finished', `${done} of ${rows.length}`],
    ...(rate
      ? [
          ['Passed', `${passed} of ${checked}`],
          ['Pass rate, 95% interval', rate],
        ]
      : []),
    ...passAtK.map(({ k, value }) => [`pass@${k}`, percent(value)]),
    ...(errors ? [['To be run again', String(errors)]] : []),
    ['Cost', costUsd === null ? 'unknown' : dollars(costUsd)],
  ];
}

const Summary = ({ model }: { model: ModelSummary }) => (
  <section aria-label={model.name}>
    <h2>{model.name}</h2>
    <dl className="totals">
      {figuresOf(model).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  </section>
);

function Table({ folder, models }: { folder: string; models: ModelSummary[] }) {
  const [filter, setFilter] = useState('All runs');
  const [query, setQuery] = useState('');
  const byTask = new Intl.Collator('en', { numeric: true }).compare;
  const rows = models
    .flatMap((model) => model.rows.map((row) => ({ ...row, modelName: model.name })))
    .filter((row) => FILTERS[filter]?.(row) && row.id.toLowerCase().includes(query.trim().toLowerCase()))
    .sort((a, b) => byTask(a.id, b.id) || a.repeat - b.repeat);
  const { shown, more } = usePages(rows, 500, 'start');
  const hasSeveralModels = models.length > 1;
  return (
    <section aria-label="Tasks">
      <div className="toolbar">
        <select aria-label="Which runs" value={filter} onChange={(event) => setFilter(event.target.value)}>
          {Object.keys(FILTERS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <FindBox label="Find a task" value={query} set={setQuery} />
      </div>
      <table className="tasks">
        <caption className="quiet">{count(rows.length, 'run')}</caption>
        <thead>
          <tr>
            <th>Task</th>
            {hasSeveralModels && <th>Model</th>}
            <th>Outcome</th>
            <th>Check</th>
            <th className="figure">Steps</th>
            <th className="figure">Time</th>
            <th className="figure">Cost</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={queryOf(row)}>
              <th scope="row">
                <a href={batchHref(folder, queryOf(row))}>{nameOf(row)}</a>
              </th>
              {hasSeveralModels && <td className="model-name">{row.modelName}</td>}
              <td>
                <Status status={row.status} />
              </td>
              <td>{row.verified === null ? '–' : <Verdict passed={row.verified} />}</td>
              <td className="figure">{row.steps}</td>
              <td className="figure">{duration(row.seconds * 1000)}</td>
              <td className="figure">{row.costUsd === null ? '–' : dollars(row.costUsd)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </section>
  );
}

function Tasks({ folder }: { folder: string }) {
  const [polls, setPolls] = useState(1);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setPolls((polls) => polls + 1), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  const { value, problem } = useLoaded(polls, () => getJson<BatchTable>(`/batch?${new URLSearchParams({ folder })}`));
  if (!value) return <Problem text={problem} />;
  return (
    <>
      {value.models.map((model) => (
        <Summary key={model.model} model={model} />
      ))}
      <Table folder={value.folder} models={value.models} />
    </>
  );
}

function FolderForm({ folder }: { folder: string }) {
  const [typed, setTyped] = useState(folder);
  return (
    <form
      className="folder"
      onSubmit={(event) => {
        event.preventDefault();
        go(batchHref(typed.trim()));
      }}
    >
      <input
        aria-label="The batch's output folder"
        placeholder="The folder given to tarn batch --out"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <button type="submit">Open</button>
    </form>
  );
}

/** An address that was typed can hold a lone percent sign. */
function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function Batch({ place = '', rowQuery }: { place?: string; rowQuery?: string }) {
  const folder = decoded(place);
  return (
    <>
      <Header title={folder ? `Batch ${folder.split('/').findLast(Boolean)}` : 'Open a batch'} />
      <div className="scroller">
        <div className="runs" key={`${place}/${rowQuery}`}>
          {!rowQuery && <FolderForm folder={folder} />}
          {folder && (rowQuery ? <BatchTask folder={folder} rowQuery={rowQuery} /> : <Tasks folder={folder} />)}
        </div>
      </div>
    </>
  );
}
