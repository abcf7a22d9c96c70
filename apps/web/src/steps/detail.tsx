import { dollars, durationOf, promptTokens, type Step, stateOf, textOf } from '@tarn/core/views';
import { cacheShare, duration, percent, tokens } from '../figures.ts';
import { Status } from '../parts.tsx';
import type { Run } from '../run.ts';
import { Row, StepBody, StepTitle } from '../trace/step.tsx';
import { Images, Marked, Output } from '../trace/text.tsx';
import { Request } from './request.tsx';
import { type Aside, type Passage, textOfAside } from './search.ts';

const SIDES = ['Reply', 'Request'] as const;
export type Side = (typeof SIDES)[number];

function figuresOf(step: Step): string {
  const { model, usage, costUsd } = step.reply;
  const input = `${tokens(promptTokens(usage))} in, ${percent(cacheShare(usage))} from cache`;
  return [model, input, `${tokens(usage.output)} out`, dollars(costUsd), duration(durationOf(step))].join(' · ');
}

function labelOf(aside: Aside): string {
  if (aside.type === 'retry') return 'Retry';
  if (aside.type === 'result') return 'Result';
  return aside.origin === 'prompt' || aside.origin === 'steer' ? 'User' : 'Note';
}

/** `said` is the step's own text, which a result often only repeats. */
function Asides({ asides, said }: { asides: Aside[]; said?: string }) {
  return asides.map((aside) => {
    const text = textOfAside(aside).trim();
    const isNews = text && !(aside.type === 'result' && text === said?.trim());
    return (
      <Row key={aside.id} label={labelOf(aside)}>
        {aside.type === 'result' && <Status status={aside.status} />}
        {isNews && <Output text={text} />}
        {aside.type === 'user' && <Images images={aside.images} />}
      </Row>
    );
  });
}

interface Props {
  run: Run;
  passage: Passage;
  side: Side;
  turnTo(side: Side): void;
}

export function Detail({ run, passage: { step, before, after }, side, turnTo }: Props) {
  if (!step) {
    return (
      <article className="detail">
        <h2 className="title">{run.activity.running ? 'No step has ended yet' : 'No step was taken'}</h2>
        <Asides asides={before} />
      </article>
    );
  }
  const state = stateOf(step);
  return (
    <article className="detail" aria-label={`Step ${step.number}`}>
      <h2 className="title">
        <StepTitle run={run} step={step} />
        {state !== 'done' && <Status status={state === 'running' ? run.status : state} />}
      </h2>
      {step.summary?.refined && (
        <p>
          <Marked text={step.summary.details} />
        </p>
      )}
      <p className="quiet">{figuresOf(step)}</p>
      <div className="switch">
        {SIDES.map((name) => (
          <button key={name} type="button" aria-pressed={side === name} onClick={() => turnTo(name)}>
            {name}
          </button>
        ))}
      </div>
      {side === 'Request' ? (
        <Request run={run} step={step} />
      ) : (
        <>
          <Asides asides={before} />
          <StepBody run={run} step={step} />
          <Asides asides={after} said={textOf(step.reply.blocks)} />
        </>
      )}
    </article>
  );
}
