import { type Step, stateOf } from '@tarn/core/views';
import { useLayoutEffect, useRef, useState } from 'react';
import { stepHref } from '../route.ts';
import type { Run } from '../run.ts';
import { Tags } from '../trace/step.tsx';
import { Marked } from '../trace/text.tsx';
import { detailsOf, titleOf } from '../trace/wording.ts';

const ROW = 56;
const SPARE = 5;

/** Lakeview's list. Only the rows in view exist, so its length costs nothing. With none chosen, it shows the last. */
export function Outline({ run, steps, chosen }: { run: Run; steps: Step[]; chosen?: Step }) {
  const box = useRef<HTMLElement>(null);
  const [top, setTop] = useState(0);
  const index = chosen ? steps.indexOf(chosen) : steps.length - 1;
  useLayoutEffect(() => {
    const list = box.current;
    if (!list) return;
    list.scrollTop = Math.min(index * ROW, Math.max(list.scrollTop, (index + 1) * ROW - list.clientHeight));
    setTop(list.scrollTop);
  }, [index]);

  const first = Math.max(0, Math.floor(top / ROW) - SPARE);
  return (
    <nav
      className="outline"
      aria-label="Lakeview"
      ref={box}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
    >
      <div style={{ height: steps.length * ROW, paddingTop: first * ROW }}>
        {steps.slice(first, first + Math.ceil(innerHeight / ROW) + 2 * SPARE).map((step) => (
          <a
            key={step.number}
            href={stepHref(run.id, step.number)}
            className={stateOf(step)}
            style={{ height: ROW }}
            aria-current={step === chosen}
            tabIndex={step === steps[index] ? 0 : -1}
          >
            <span className="number">{step.number}</span>
            <span className="task">
              <Marked text={titleOf(run, step)} />
            </span>
            <span className="details">
              <Tags step={step} />
              <Marked text={detailsOf(run, step)} />
            </span>
          </a>
        ))}
      </div>
    </nav>
  );
}
