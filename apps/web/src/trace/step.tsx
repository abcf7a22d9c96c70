// A step as Thought, Action, Input and Observation.
import { oneLine, type Step, type Steps, spelledOut, tagsOf, textOf } from '@tarn/core/views';
import { type ReactNode, useContext } from 'react';
import { CallState } from '../chat/call-state.tsx';
import { duration } from '../figures.ts';
import { Fold, usePages } from '../parts.tsx';
import { CheckpointChanges } from '../review/step-changes.tsx';
import type { Run } from '../run.ts';
import { stepMatches } from '../steps/search.ts';
import { Diff } from './diff.tsx';
import { Markdown } from './markdown.tsx';
import { Images, Marked, Output, Sought } from './text.tsx';
import { inputOf, titleOf } from './wording.ts';

export const Row = ({ label, children }: { label: string; children: ReactNode }) => (
  <div className={`row ${label.toLowerCase()}`}>
    <div className="label">{label}</div>
    <div className="content">{children}</div>
  </div>
);

export function Words({ reasoning, text, label }: { reasoning: string; text: string; label: 'Thought' | 'Answer' }) {
  const thought = label === 'Thought' && text.trim();
  return (
    <>
      {(reasoning || thought) && (
        <Row label="Thought">
          {reasoning && (
            <div className="reasoning">
              <Markdown text={reasoning} />
            </div>
          )}
          {thought && <Markdown text={text} />}
        </Row>
      )}
      {!thought && text.trim() && (
        <Row label="Answer">
          <Markdown text={text} />
        </Row>
      )}
    </>
  );
}

export const Tags = ({ step }: { step: Step }) =>
  tagsOf(step).map((tag) => (
    <span key={tag} className={`tag ${tag}`}>
      <Marked text={tag} />
    </span>
  ));

export const StepTitle = ({ run, step }: { run: Run; step: Step }) => (
  <>
    <span className="number">{step.number}</span>
    <Tags step={step} />
    <span className="task">
      <Marked text={titleOf(run, step)} />
    </span>
  </>
);

/** During a search, only the steps with a hit are shown, and they are open. */
function Subagent({ run, steps }: { run: Run; steps: Steps }) {
  const sought = useContext(Sought);
  const { shown, more } = usePages(steps.all, 30, 'end');
  const hits = sought ? steps.all.filter((step) => stepMatches(step, sought, run.past.steps.timeline)) : [];
  if (hits.length) {
    return (
      <Row label="Subagent">
        {hits.map((step) => (
          <div key={step.number} className="nested">
            <p className="title">
              <StepTitle run={run} step={step} />
            </p>
            <StepBody run={run} step={step} />
          </div>
        ))}
      </Row>
    );
  }
  return (
    <Row label="Subagent">
      {more}
      {shown.map((step) => (
        <Fold key={step.number} className="nested" summary={<StepTitle run={run} step={step} />}>
          <StepBody run={run} step={step} />
        </Fold>
      ))}
    </Row>
  );
}

/** An edit of a file that git ignores is in no checkpoint's list, and has only the diff in its result. */
function CallChanges({ run, call, result }: { run: Run } & Pick<Step['calls'][number], 'call' | 'result'>) {
  const checkpoints = run.past.steps.timeline.byCall.get(call.id)?.filter(({ count }) => count > 0) ?? [];
  const change = result?.change;
  if (!checkpoints.length && !change) return null;
  return (
    <Row label="Changes">
      {change && !checkpoints.length && <Diff change={change} />}
      {checkpoints.map((checkpoint) => (
        <CheckpointChanges key={checkpoint.id} run={run} checkpoint={checkpoint} change={change} />
      ))}
    </Row>
  );
}

function CallRows({ run, call, result, steps }: { run: Run } & Step['calls'][number]) {
  const tail = run.activity.progress.find(({ callId }) => callId === call.id)?.tail;
  const record = run.past.calls.get(call.id);
  const input = inputOf(call);
  return (
    <div className="call">
      <Row label="Action">
        <b>
          <Marked text={call.name} />
        </b>
        <span className="subject">{spelledOut(oneLine(record?.start?.subject ?? '', 200))}</span>
        {result ? (
          <span className={result.isError ? 'outcome minus' : 'outcome'}>
            <Marked text={result.headline} />
            {result.ms > 0 && ` · ${duration(result.ms)}`}
          </span>
        ) : (
          <CallState run={run} callId={call.id} />
        )}
      </Row>
      {input && (
        <Row label="Input">
          <Output text={spelledOut(input)} />
        </Row>
      )}
      {steps && <Subagent run={run} steps={steps} />}
      {(result || tail) && (
        <Row label="Observation">
          <Output text={result ? result.text || '(no output)' : (tail ?? '')} />
          <Images images={result?.images} />
        </Row>
      )}
      <CallChanges run={run} call={call} result={result} />
    </div>
  );
}

export function StepBody({ run, step: { reply, calls, unsure } }: { run: Run; step: Step }) {
  return (
    <>
      <Words
        reasoning={textOf(reply.blocks, 'reasoning')}
        text={textOf(reply.blocks)}
        label={calls.length ? 'Thought' : 'Answer'}
      />
      {calls.map((slot) => (
        <CallRows key={slot.call.id} run={run} {...slot} />
      ))}
      {reply.reflection && (
        <Row label="Reflection">
          <Markdown text={reply.reflection} />
        </Row>
      )}
      {reply.error && (
        <Row label="Error">
          <Output text={reply.error} />
        </Row>
      )}
      {unsure && (
        <Row label="Meanwhile">
          <p className="quiet">Changed while a job or another session ran, so perhaps by you.</p>
          {unsure.map((checkpoint) => (
            <CheckpointChanges key={checkpoint.id} run={run} checkpoint={checkpoint} />
          ))}
        </Row>
      )}
    </>
  );
}
