import { describeAccess, describeAlways, type EventOf, spelledOut } from '@tarn/core/views';
import { useEffect, useState } from 'react';
import { request, sessionPath } from '../api.ts';
import { Problem, useAttempt } from '../parts.tsx';
import { Diff } from '../trace/diff.tsx';

/** As long as a double click may take. Its second half must not answer the next question. */
const PAUSE_MS = 500;
let lastAnsweredAt = 0;

interface Props {
  id: string;
  question: EventOf<'approval_request'>;
  answered(): void;
}

/** Whether the last answer, to any question, was given only a moment ago. */
function usePause(): [boolean, () => void] {
  const [isPaused, setPaused] = useState(() => Date.now() < lastAnsweredAt + PAUSE_MS);
  useEffect(() => {
    if (!isPaused) return undefined;
    const timer = setTimeout(() => setPaused(false), lastAnsweredAt + PAUSE_MS - Date.now());
    return () => clearTimeout(timer);
  }, [isPaused]);
  function pause() {
    lastAnsweredAt = Date.now();
    setPaused(true);
  }
  return [isPaused, pause];
}

/** It never takes the focus, so that a key meant for the message cannot answer it. */
export function Approval({ id, question, answered }: Props) {
  const { callId, name, reason, change, always } = question;
  const asked = describeAccess(question);
  // Counted, since blank lines could push the end of a command out of view.
  const lines = asked.split('\n').length;
  const [why, setWhy] = useState('');
  const [isPaused, pause] = usePause();
  const { problem, attempt } = useAttempt();

  function answer(choice: object) {
    pause();
    answered();
    void attempt(() => request(sessionPath(id, 'approvals'), { callId, ...choice }));
  }
  return (
    <form
      className="approval"
      aria-label="Approval"
      onSubmit={(event) => {
        event.preventDefault();
        answer({ allow: false, reason: why.trim() || undefined });
      }}
    >
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="asked" tabIndex={0}>
        <p role="alert">
          <b>Allow {name}?</b> <span className="quiet">{spelledOut(reason)}</span>
          {lines > 1 && <span className="quiet"> · {lines} lines</span>}
        </p>
        {asked !== change?.path && <pre>{asked}</pre>}
        {change && <Diff change={change} />}
      </div>
      <fieldset className="choices" disabled={isPaused}>
        <button type="button" className="primary" onClick={() => answer({ allow: true })}>
          Allow
        </button>
        {always && (
          <button type="button" className="always" onClick={() => answer({ allow: true, always: true })}>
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
      </fieldset>
      <Problem text={problem} />
    </form>
  );
}
