import { count, dollars, durationOf, promptTokens, type Steps } from '@tarn/core/views';
import { cacheShare, duration, percent, sum, tokens } from '../figures.ts';

export function Totals({ steps: { all, totals, changed } }: { steps: Steps }) {
  const modelMs = sum(all, ({ reply }) => reply.ms);
  const toolMs = sum(all, durationOf) - modelMs;
  const figures = {
    Steps: all.length,
    'Model time': duration(modelMs),
    // A Trae trajectory times only whole steps, and does not say what changed.
    'Tool time': toolMs ? duration(toolMs) : '–',
    Cost: totals.costUsd === null ? 'unknown' : dollars(totals.costUsd),
    'Tokens in': tokens(promptTokens(totals.usage)),
    'Tokens out': tokens(totals.usage.output),
    'From cache': percent(cacheShare(totals.usage)),
    Changed: changed.size ? count(changed.size, 'file') : '–',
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
