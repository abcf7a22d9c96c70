import { useMemo, useState } from 'react';
import { Plan } from '../chat/rail.tsx';
import { Changed } from '../review/changed.tsx';
import { go, stepHref } from '../route.ts';
import type { Run } from '../run.ts';
import { StepTitle } from '../trace/step.tsx';
import { detailsOf } from '../trace/wording.ts';
import { Chart } from './chart.tsx';
import { plotsOf } from './plots.ts';
import { Totals } from './totals.tsx';

export function Overview({ run }: { run: Run }) {
  const { steps } = run.past;
  const [pointed, point] = useState(Number.POSITIVE_INFINITY);
  // The steps grow in place, and `lastId` says when.
  const plots = useMemo(() => plotsOf(steps.all), [steps, run.view.lastId]);
  const cursor = Math.min(pointed, steps.all.length - 1);
  const step = steps.all[cursor];
  if (!step) return <p className="empty">{run.past.result ? 'No step was taken.' : 'There are no steps yet.'}</p>;
  return (
    <div className="scroller">
      <div className="overview">
        <Totals run={run} />
        <a className="title" href={stepHref(run.id, step.number)}>
          <StepTitle run={run} step={step} />
          <span className="subject">{detailsOf(run, step)}</span>
        </a>
        <div className="charts">
          {plots.map((plot) => (
            <Chart
              key={plot.title}
              plot={plot}
              cursor={cursor}
              point={point}
              open={(index) => go(stepHref(run.id, index + 1))}
            />
          ))}
        </div>
        <Plan run={run} />
        <Changed run={run} />
      </div>
    </div>
  );
}
