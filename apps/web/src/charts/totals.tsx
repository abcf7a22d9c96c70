import { count, dollars, durationOf, promptTokens } from '@tarn/core/views';
import { cacheShare, duration, percent, sum, tokens } from '../figures.ts';
import { useChangedFiles } from '../review/changed.tsx';
import type { Run } from '../run.ts';

export function Totals({ run }: { run: Run }) {
  const { all, totals } = run.past.steps;
  const changed = useChangedFiles(run).total;
  const modelMs = sum(all, ({ reply }) => reply.ms);
  const toolMs = sum(all, durationOf) - modelMs;
  const figures = {
    Steps: all.length,
    'Model time': duration(modelMs),
    'Tool time': toolMs ? duration(toolMs) : '–',
    Cost: totals.costUsd === null ? 'unknown' : dollars(totals.costUsd),
    'Tokens in': tokens(promptTokens(totals.usage)),
    'Tokens out': tokens(totals.usage.output),
    'From cache': percent(cacheShare(totals.usage)),
    Changed: changed ? count(changed, 'file') : '–',
  };
  return (
    <dl className="totals">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
