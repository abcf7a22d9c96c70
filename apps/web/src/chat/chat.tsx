import { type Activity, describeActivity, describeAttempt, durationOf, stateOf } from '@tarn/core/views';
import { type MouseEvent, useEffect, useRef, useState } from 'react';
import { interrupt, request, sessionPath, startTurn } from '../api.ts';
import { duration } from '../figures.ts';
import { usePages } from '../parts.tsx';
import { stepHref } from '../route.ts';
import type { Run } from '../run.ts';
import { StepBody, StepTitle, Words } from '../trace/step.tsx';
import { Approval } from './approval.tsx';
import { Composer } from './composer.tsx';
import { Rail } from './rail.tsx';
import { RemarkView } from './remark.tsx';

/** What the turn is doing that is not yet a step: the reply so far, or the table of its attempts. */
function UnderWay({ activity }: { activity: Activity }) {
  const { running, draft, attempts } = activity;
  if (!running || !(draft || attempts.length)) return null;
  return (
    <article className="step">
      <header className="working">{describeActivity(activity)}</header>
      {draft && <Words {...draft} label="Thought" />}
      {attempts.length > 0 && <pre className="attempts">{attempts.map(describeAttempt).join('\n')}</pre>}
    </article>
  );
}

/** Keeps the end in view as the trace grows, unless the reader has scrolled away from it. */
function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [following, setFollowing] = useState(true);
  useEffect(() => {
    const box = scroller.current;
    if (!following || !box?.firstElementChild) return undefined;
    const observer = new ResizeObserver(() => box.scrollTo(0, box.scrollHeight));
    for (const element of [box, box.firstElementChild]) observer.observe(element);
    return () => observer.disconnect();
  }, [following]);
  function onScroll() {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = scroller.current ?? {};
    if (scrollHeight - scrollTop - clientHeight < 24) setFollowing(true);
    else if (scrollTop < lastTop.current) setFollowing(false);
    lastTop.current = scrollTop;
  }
  /** Unfolding something must not scroll it out of view. */
  function stayPut({ target }: MouseEvent) {
    if (target instanceof Element && target.closest('button, summary')) setFollowing(false);
  }
  return { scroller, onScroll, stayPut, following, setFollowing };
}

export function Chat({ run, nudge }: { run: Run; nudge(): void }) {
  const { running, approvals, waiting, notices } = run.activity;
  const { scroller, onScroll, stayPut, following, setFollowing } = useFollowing();
  const { shown, more } = usePages(run.trace, 40, 'end', !following);
  const [question] = approvals;

  async function send(message: string) {
    setFollowing(true);
    if (!running) {
      await startTurn(message, run.id);
      return nudge();
    }
    const { taken } = await (await request(sessionPath(run.id, 'steer'), { message })).json();
    if (!taken) throw new Error('The turn ended before this message was read. Send it again to start another.');
  }

  return (
    <div className="chat">
      <div className="talk">
        <div className="scroller" ref={scroller} onScroll={onScroll}>
          <section className="trace" aria-label="Trace" onClickCapture={stayPut}>
            {more}
            {shown.map((item) =>
              'reply' in item ? (
                <article key={item.reply.id} className={`step ${stateOf(item)}`}>
                  <header>
                    <a href={stepHref(run.id, item.number)} title="This step's request and figures">
                      <StepTitle step={item} />
                    </a>
                    <span className="outcome">{duration(durationOf(item))}</span>
                  </header>
                  <StepBody run={run} step={item} />
                </article>
              ) : (
                <RemarkView key={item.id} run={run} entry={item} />
              ),
            )}
            <UnderWay activity={run.activity} />
            {notices.length > 0 && <p className="notice">{notices.join('\n')}</p>}
          </section>
        </div>
        <div className="dock">
          {!following && running && (
            <button type="button" className="latest" onClick={() => setFollowing(true)}>
              ↓ Latest
            </button>
          )}
          {question && <Approval key={question.callId + question.reason} id={run.id} question={question} />}
          {waiting.map(({ id, text }) => (
            <p key={id} className="sending working">
              Waiting for the next step: {text}
            </p>
          ))}
          {!run.file && (
            <Composer
              id={run.id}
              send={send}
              stop={() => interrupt(run.id)}
              isTurnRunning={running}
              page={{ session: async () => run.id, changed: nudge, turnStarted: nudge }}
            />
          )}
        </div>
      </div>
      <Rail run={run} />
    </div>
  );
}
