import { describeAccess, describeAlways, type EventOf, spelledOut } from '@tarn/core/views';
import { type MouseEvent, useState } from 'react';
import { request, sessionPath } from '../api.ts';
import { Problem, useAttempt } from '../parts.tsx';
import { Diff } from '../trace/diff.tsx';

/** It never takes the focus, so that a key meant for the message cannot answer it. */
export function Approval({ id, question }: { id: string; question: EventOf<'approval_request'> }) {
  const { callId, name, reason, change, always } = question;
  const asked = describeAccess(question);
  // Counted, since blank lines could push the end of a command out of view.
  const lines = asked.split('\n').length;
  const [why, setWhy] = useState('');
  const { problem, attempt } = useAttempt();
  const answer = (choice: object) => attempt(() => request(sessionPath(id, 'approvals'), { callId, ...choice }));
  // The second half of a double click could land on the next question.
  const allow = (always: boolean) => (event: MouseEvent) => event.detail < 2 && answer({ allow: true, always });
  return (
    <form
      className="approval"
      aria-label="Approval"
      onSubmit={(event) => {
        event.preventDefault();
        void answer({ allow: false, reason: why.trim() || undefined });
      }}
    >
      <p role="alert">
        <b>Allow {name}?</b> <span className="quiet">{spelledOut(reason)}</span>
      </p>
      <div className="asked">
        {asked !== change?.path && <pre>{asked}</pre>}
        {change && <Diff change={change} />}
      </div>
      {lines > 5 && <p className="quiet">{lines} lines in all.</p>}
      <div className="choices">
        <button type="button" className="primary" onClick={allow(false)}>
          Allow
        </button>
        {always && (
          <button type="button" onClick={allow(true)}>
            Always allow {spelledOut(describeAlways(always))}
          </button>
        )}
        <span className="refusal">
          <input
            aria-label="What to do instead"
            placeholder="What to do instead"
            value={why}
            onChange={(event) => setWhy(event.target.value)}
          />
          <button type="submit">Deny</button>
        </span>
      </div>
      <Problem text={problem} />
    </form>
  );
}
