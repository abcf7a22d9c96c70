import { dollars, durationOf, promptTokens, type Step, stateOf } from '@tarn/core/views';
import { useDeferredValue, useEffect, useMemo, useRef, useState } from 'react';
import { cacheShare, duration, percent, tokens } from '../figures.ts';
import { Status } from '../parts.tsx';
import { go, stepHref } from '../route.ts';
import type { Run } from '../run.ts';
import { StepBody, StepTitle } from '../trace/step.tsx';
import { patternOf, Sought } from '../trace/text.tsx';
import { Outline } from './outline.tsx';
import { Request } from './request.tsx';
import { matches } from './search.ts';

const MOVES: Record<string, number> = { j: 1, k: -1 };
const LIST_MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

function figuresOf(step: Step): string {
  const { usage, costUsd } = step.reply;
  return `${tokens(promptTokens(usage))} in, ${percent(cacheShare(usage))} from cache · ${tokens(usage.output)} out · ${dollars(costUsd)} · ${duration(durationOf(step))}`;
}

export function StepsView({ run, number }: { run: Run; number: number }) {
  const { all } = run.past.steps;
  const [query, setQuery] = useState('');
  const [side, setSide] = useState('Reply');
  const search = useRef<HTMLInputElement>(null);
  const settled = useDeferredValue(query);
  const sought = useMemo(() => patternOf(settled), [settled]);
  // The steps grow in place, and `lastId` says when.
  const steps = useMemo(
    () => (sought ? all.filter((step) => matches(step, sought)) : all),
    [all, sought, run.view.lastId],
  );
  const step = steps.find((step) => step.number === number) ?? steps[0];

  useEffect(() => {
    function press(event: KeyboardEvent) {
      if (event.ctrlKey || event.metaKey || event.altKey || !(event.target instanceof Element)) return;
      const typing = event.target.matches('input, select');
      const inList = event.target.closest('.finder') || event.target === document.body;
      const move = (inList && LIST_MOVES[event.key]) || (!typing && MOVES[event.key]);
      const next = move && step && steps[steps.indexOf(step) + move];
      if (next) go(stepHref(run.id, next.number), true);
      else if (event.key === '/' && !typing) search.current?.select();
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
            onChange={(event) => setQuery(event.target.value)}
          />
          {sought && (
            <p className="quiet" role="status">
              {steps.length} of {all.length} steps
            </p>
          )}
          <Outline run={run} steps={steps} chosen={step} />
        </div>
        {step ? (
          <article className="detail" key={step.number} aria-label={`Step ${step.number}`}>
            <h2 className="title">
              <StepTitle step={step} />
              {stateOf(step) !== 'done' && <Status status={stateOf(step) === 'running' ? run.status : stateOf(step)} />}
            </h2>
            <p className="quiet">
              {step.reply.model} · {figuresOf(step)}
            </p>
            <div className="switch">
              {['Reply', 'Request'].map((name) => (
                <button key={name} type="button" aria-pressed={side === name} onClick={() => setSide(name)}>
                  {name}
                </button>
              ))}
            </div>
            {side === 'Reply' ? <StepBody run={run} step={step} /> : <Request run={run} step={step} />}
          </article>
        ) : (
          <p className="empty">{sought ? 'No step has this text.' : 'There are no steps yet.'}</p>
        )}
      </div>
    </Sought>
  );
}
