import { usePages } from '../parts.tsx';
import type { Run } from '../run.ts';
import { Outline } from '../steps/outline.tsx';
import { FileLine } from '../trace/diff.tsx';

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

export function Changed({ run }: { run: Run }) {
  const { shown, more } = usePages([...run.past.steps.changed], 20, 'start');
  if (!shown.length) return null;
  return (
    <section aria-label="Changed files">
      <h2>Changed files</h2>
      {shown.map(([path, counts]) => (
        <FileLine key={path} path={path} {...counts} />
      ))}
      {more}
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
