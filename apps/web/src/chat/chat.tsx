import { durationOf, stateOf } from '@tarn/core/views';
import { type MouseEvent, useDeferredValue, useEffect, useRef, useState } from 'react';
import { duration } from '../figures.ts';
import { usePages } from '../parts.tsx';
import { stepHref } from '../route.ts';
import type { Run } from '../run.ts';
import { StepBody, StepTitle } from '../trace/step.tsx';
import { Dock } from './dock.tsx';
import { LatestReason } from './ending.tsx';
import { Greeting } from './greeting.tsx';
import { Rail } from './rail.tsx';
import { RemarkView } from './remark.tsx';
import { UnderWay } from './under-way.tsx';

const PAGE_SIZE = 40;
const SCREENFUL = 10;

/** Keeps the end in view as the trace grows, unless the reader has scrolled away from it. */
function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  const lastSeen = useRef({ scrollTop: 0, scrollHeight: 0 });
  const [following, setFollowing] = useState(true);
  useEffect(() => {
    const box = scroller.current;
    if (!following || !box?.firstElementChild) return undefined;
    const observer = new ResizeObserver(() => {
      box.scrollTo(0, box.scrollHeight);
      lastSeen.current = { scrollTop: box.scrollTop, scrollHeight: box.scrollHeight };
    });
    for (const element of [box, box.firstElementChild]) observer.observe(element);
    return () => observer.disconnect();
  }, [following]);
  function onScroll() {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = scroller.current ?? {};
    // The browser too scrolls up, when the trace shrinks for a moment.
    const isByReader = scrollHeight === lastSeen.current.scrollHeight;
    if (scrollHeight - scrollTop - clientHeight < 24) setFollowing(true);
    else if (isByReader && scrollTop < lastSeen.current.scrollTop) setFollowing(false);
    lastSeen.current = { scrollTop, scrollHeight };
  }
  /** Unfolding something must not scroll it out of view. */
  function stayPut({ target }: MouseEvent) {
    if (target instanceof Element && target.closest('button, summary')) setFollowing(false);
  }
  return { scroller, onScroll, stayPut, following, setFollowing };
}

export function Chat({ run }: { run: Run }) {
  const { running, draft, notices } = run.activity;
  const { scroller, onScroll, stayPut, following, setFollowing } = useFollowing();
  // What fills the screen is drawn first, and the rest of the page a moment later.
  const pageSize = useDeferredValue(PAGE_SIZE, SCREENFUL);
  const { shown, more } = usePages(run.trace, pageSize, 'end', !following);
  const isEmpty = !run.trace.length && !running && !run.file;
  const isAttempting = run.past.attemptRuns.some(({ id }) => id > (run.past.prompts.at(-1)?.id ?? 0));

  return (
    <div className="chat" data-empty={isEmpty}>
      <div className="talk">
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <div className="scroller" ref={scroller} tabIndex={0} onScroll={onScroll}>
          <section className="trace" aria-label="Trace" onClickCapture={stayPut}>
            {isEmpty && <Greeting />}
            {more}
            {shown.map((item) =>
              'reply' in item ? (
                <article key={item.reply.id} className={`step ${stateOf(item)}`}>
                  <header>
                    <a href={stepHref(run.id, item.number)} title="This step's request and figures">
                      <StepTitle run={run} step={item} />
                    </a>
                    <span className="outcome">{duration(durationOf(item))}</span>
                  </header>
                  <StepBody run={run} step={item} />
                </article>
              ) : (
                <RemarkView key={item.id} run={run} entry={item} />
              ),
            )}
            {draft && !isAttempting && <UnderWay run={run} />}
            {run.status === 'killed' && <LatestReason run={run} />}
            {notices.length > 0 && <p className="notice">{notices.join('\n')}</p>}
          </section>
        </div>
        {!run.file && (
          <Dock run={run} onSend={() => setFollowing(true)}>
            {!following && running && (
              <button type="button" className="latest" onClick={() => setFollowing(true)}>
                ↓ Latest
              </button>
            )}
          </Dock>
        )}
      </div>
      {!isEmpty && <Rail run={run} />}
    </div>
  );
}
