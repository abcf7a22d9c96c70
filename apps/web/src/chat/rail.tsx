import { Changed } from '../review/changed.tsx';
import type { Run } from '../run.ts';
import { Outline } from '../steps/outline.tsx';

const MARKS = { pending: '○', in_progress: '◐', done: '●' };

export function Plan({ run }: { run: Run }) {
  if (!run.past.plan.length) return null;
  return (
    <section className="plan" aria-label="Plan">
      <h2>Plan</h2>
      {run.past.plan.map(({ text, status }) => (
        <p key={text} className={status}>
          <span role="img" aria-label={status.replace('_', ' ')}>
            {MARKS[status]}
          </span>
          {text}
        </p>
      ))}
    </section>
  );
}

export const Rail = ({ run }: { run: Run }) => (
  <aside className="rail">
    <Plan run={run} />
    <h2>Lakeview</h2>
    <Outline run={run} steps={run.past.steps.all} />
    <Changed run={run} />
  </aside>
);
