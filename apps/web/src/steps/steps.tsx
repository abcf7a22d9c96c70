import { count } from '@tarn/core/views';
import { useDeferredValue, useEffect, useMemo, useRef, useState } from 'react';
import { go, stepHref } from '../route.ts';
import type { Run } from '../run.ts';
import { patternOf, Sought } from '../trace/text.tsx';
import { Detail, type Side } from './detail.tsx';
import { Outline } from './outline.tsx';
import { passageMatches, passagesOf } from './search.ts';

const MOVES: Record<string, number> = { j: 1, k: -1 };
const LIST_MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** Scrolls to the hit so many after the current one, or to the first. False if the step has no such hit. */
function showHit(by: number): boolean {
  const marks = [...document.querySelectorAll<HTMLElement>('.detail .row mark')];
  const current = marks.findIndex(({ dataset }) => dataset.current);
  const next = marks[by ? current + by : 0];
  if (!next) return false;
  marks[current]?.removeAttribute('data-current');
  next.dataset.current = 'true';
  next.scrollIntoView({ block: 'center' });
  return true;
}

/** A hit in a diff appears only once the diff has come. Gives the function that stops waiting for it. */
function showFirstHit(): (() => void) | undefined {
  const detail = document.querySelector('.detail');
  if (!detail) return undefined;
  showHit(0);
  const observer = new MutationObserver(() => detail.querySelector('[data-current]') ?? showHit(0));
  observer.observe(detail, { childList: true, subtree: true });
  return () => observer.disconnect();
}

export function StepsView({ run, number }: { run: Run; number: number }) {
  const { entries, steps } = run.past;
  const [query, setQuery] = useState('');
  const [side, setSide] = useState<Side>('Reply');
  const search = useRef<HTMLInputElement>(null);
  const settled = useDeferredValue(query);
  const sought = useMemo(() => patternOf(settled), [settled]);
  // The entries and the steps grow in place.
  const all = useMemo(() => passagesOf(entries, steps.all), [entries, steps, entries.length]);
  const passages = useMemo(
    () => (sought ? all.filter((passage) => passageMatches(passage, sought, steps.timeline)) : all),
    [all, sought, steps],
  );
  const listed = useMemo(() => passages.flatMap(({ step }) => step ?? []), [passages]);
  const passage = passages.find(({ step }) => step?.number === number) ?? passages[0];

  useEffect(() => sought && showFirstHit(), [sought, passage?.step]);

  /** Enter goes from hit to hit, and on to the next step that has one. */
  function moveFor({ key, shiftKey }: KeyboardEvent, target: Element): number | undefined {
    const direction = shiftKey ? -1 : 1;
    if (key === 'Enter' && target === search.current) return showHit(direction) ? undefined : direction;
    const isInList = target.closest('.finder') || target === document.body;
    return (isInList && LIST_MOVES[key]) || (target.matches('input, select') ? undefined : MOVES[key]);
  }

  useEffect(() => {
    function press(event: KeyboardEvent) {
      if (event.ctrlKey || event.metaKey || event.altKey || !(event.target instanceof Element)) return;
      const move = moveFor(event, event.target);
      const next = move && passage && passages[passages.indexOf(passage) + move]?.step;
      if (next) go(stepHref(run.id, next.number), true);
      else if (event.key === '/' && !event.target.matches('input, select')) search.current?.select();
      else return;
      event.preventDefault();
    }
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  });

  return (
    <Sought value={sought}>
      <div className="steps">
        <div className="finder">
          <input
            ref={search}
            type="search"
            aria-label="Search the steps"
            placeholder="Search the steps  ( / )"
            value={query}
            onChange={(event) => {
              setQuery(event.target.value);
              setSide('Reply');
            }}
          />
          {sought && listed.length > 0 && (
            <p className="quiet" role="status">
              {listed.length} of {count(steps.all.length, 'step')}. Enter goes to the next hit.
            </p>
          )}
          <Outline run={run} steps={listed} chosen={passage?.step} />
        </div>
        {passage ? (
          <Detail key={passage.step?.number} run={run} passage={passage} side={side} turnTo={setSide} />
        ) : (
          <p className="empty">{sought ? 'No step has this text.' : 'There are no steps yet.'}</p>
        )}
      </div>
    </Sought>
  );
}
