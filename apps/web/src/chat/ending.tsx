// How a turn ended, and why if it did not succeed.
import { count, dollars, oneLine, type Result } from '@tarn/core/views';
import { Status } from '../parts.tsx';
import type { Run } from '../run.ts';
import { Markdown } from '../trace/markdown.tsx';

const KILLED = 'Tarn was stopped in the middle of this turn, so it has no result. A message goes on from here.';

function reasonOf({ status, text, denied }: Result): string | undefined {
  if (status === 'failed' || status === 'limit') return text || 'No reason was recorded.';
  if (status !== 'blocked') return undefined;
  return (
    denied.map(({ tool, subject, reason }) => `Denied ${tool} ${oneLine(subject, 80)}: ${reason}`).join('\n') || text
  );
}

/** Why the latest turn did not succeed, if it did not. */
export function LatestReason({ run }: { run: Run }) {
  const { status, past } = run;
  const hasEnded = status === past.result?.status;
  const reason = status === 'killed' ? KILLED : hasEnded && past.result && reasonOf(past.result);
  return reason ? <p className="problem reason">{reason}</p> : null;
}

/** `said` is what the turn's last step already shows. */
export function Ending({ result, said }: { result: Result; said: string }) {
  const { status, text, steps, costUsd, denied } = result;
  const reason = reasonOf(result);
  const isNewAnswer = (status === 'done' || status === 'blocked') && text.trim() !== said.trim();
  return (
    <div className="ending">
      {isNewAnswer && <Markdown text={text} />}
      {reason && <p className="problem reason">{reason}</p>}
      <div className="quiet">
        <Status status={status} /> {count(steps, 'step')} · {dollars(costUsd)}
        {denied.length > 0 && ` · ${count(denied.length, 'call')} denied`}
      </div>
    </div>
  );
}
