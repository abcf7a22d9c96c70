import { oneLine, stateOf } from '@tarn/core/views';
import { Totals } from './charts/totals.tsx';
import { dateOf } from './figures.ts';
import { useLibrary, useRun } from './library.ts';
import { Fold, Problem, Status, usePages } from './parts.tsx';
import { Changed } from './review/changed.tsx';
import { go, hrefOf } from './route.ts';
import type { Run } from './run.ts';
import { Standing } from './runs/standing.tsx';
import { Header } from './shell/header.tsx';
import { Markdown } from './trace/markdown.tsx';
import { StepBody, StepTitle } from './trace/step.tsx';
import { detailsOf, fieldsOf } from './trace/wording.ts';

/** What a step asked for. Neither the order of a call's arguments nor the folder that the run worked in counts. */
function actionsAt({ past }: Run, index: number): string | undefined {
  const calls = past.steps.all[index]?.calls.map(({ call }) => [call.name, ...fieldsOf(call).sort()].join('\n'));
  const folder = past.header?.cwd;
  const text = calls?.join('\n');
  return folder ? text?.replaceAll(`${folder}/`, '').replaceAll(folder, '.') : text;
}

function Picker({ label, id, choose }: { label: string; id: string; choose(id: string): void }) {
  const { sessions = [], files } = useLibrary();
  return (
    <select aria-label={label} value={id} onChange={(event) => choose(event.target.value)}>
      <option value="" disabled>
        Choose a run
      </option>
      {files.map(({ id, file }) => (
        <option key={id} value={id}>
          {file}
        </option>
      ))}
      {sessions.map(({ sessionId, title, time, attempt }) => (
        <option key={sessionId} value={sessionId}>
          {attempt?.number ? `Attempt ${attempt.number}: ` : ''}
          {oneLine(title, 50)} ({dateOf(time)})
        </option>
      ))}
    </select>
  );
}

function Pair({ runs, index, parting }: { runs: Run[]; index: number; parting: boolean }) {
  const cells = runs.map((run, side) => ({ run, side, step: run.past.steps.all[index] }));
  const summary = cells.map(({ run, side, step }) => (
    <span key={side} className={step && stateOf(step)}>
      <span className="title">{step && <StepTitle run={run} step={step} />}</span>
      <span className="subject">{step && detailsOf(run, step)}</span>
    </span>
  ));
  return (
    <Fold className={parting ? 'pair parting' : 'pair'} summary={summary}>
      <div className="halves">
        {cells.map(({ run, side, step }) => (
          <div key={side}>{step && <StepBody run={run} step={step} />}</div>
        ))}
      </div>
    </Fold>
  );
}

function Sides({ left, right }: { left: string; right: string }) {
  const a = useRun(left);
  const b = useRun(right);
  const runs = [a.run, b.run];
  const first = a.run.past.steps;
  const second = b.run.past.steps;
  const indexes = [...Array(Math.max(first.all.length, second.all.length)).keys()];
  const { shown, more } = usePages(indexes, 100, 'start');
  if (!a.run.loaded || !b.run.loaded) return <Problem text={a.problem ?? b.problem} />;
  const parting = indexes.find((i) => actionsAt(a.run, i) !== actionsAt(b.run, i));
  return (
    <>
      <div className="halves">
        {runs.map((run, side) => (
          <section key={`${side} ${run.id}`} className="side-total" aria-label={side ? 'Second run' : 'First run'}>
            <p>
              <Status status={run.status} />{' '}
              <a href={hrefOf('session', run.id)}>{run.past.steps.all.at(-1)?.reply.model || 'Open'}</a>
            </p>
            <Standing run={run} />
            <Totals run={run} />
            <Markdown text={run.past.result?.text ?? ''} />
            <Changed run={run} />
          </section>
        ))}
      </div>
      <h2>
        {parting === undefined ? 'Both runs make the same calls' : `The calls first differ at step ${parting + 1}`}
      </h2>
      <div>
        {shown.map((index) => (
          <Pair key={index} runs={runs} index={index} parting={index === parting} />
        ))}
      </div>
      {more}
    </>
  );
}

export function Compare({ left = '', right = '' }: { left?: string; right?: string }) {
  return (
    <>
      <Header title="Compare two runs" />
      <div className="scroller">
        <div className="compare">
          <div className="halves">
            <Picker label="Left" id={left} choose={(id) => go(hrefOf('compare', id, right))} />
            <Picker label="Right" id={right} choose={(id) => go(hrefOf('compare', left, id))} />
          </div>
          {left && right ? (
            <Sides left={left} right={right} />
          ) : (
            <p className="empty">Choose a session, or a trajectory that you have opened, for each side.</p>
          )}
        </div>
      </div>
    </>
  );
}
