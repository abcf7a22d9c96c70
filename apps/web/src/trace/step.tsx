// A step as Thought, Action, Input and Observation.
import { type Call, count, oneLine, parseArguments, type Step, type Steps, spelledOut, textOf } from '@tarn/core/views';
import type { ReactNode } from 'react';
import { duration } from '../figures.ts';
import { Fold, Tags, usePages } from '../parts.tsx';
import type { Run } from '../run.ts';
import { Diff, FileLine } from './diff.tsx';
import { Markdown } from './markdown.tsx';
import { Images, Output } from './text.tsx';

export const Row = ({ label, children }: { label: string; children: ReactNode }) => (
  <div className={`row ${label.toLowerCase()}`}>
    <div className="label">{label}</div>
    <div className="content">{children}</div>
  </div>
);

/** A call's arguments, each as text. Broken ones are shown as the model wrote them. */
export function fieldsOf(call: Call): string[] {
  try {
    return Object.entries(parseArguments(call)).map(([name, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      return text.includes('\n') ? `${name}:\n${text.trimEnd().replace(/^/gm, '  ')}` : `${name}: ${text}`;
    });
  } catch {
    return [call.arguments];
  }
}

export const inputOf = (call: Call): string => fieldsOf(call).join('\n');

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

export const StepTitle = ({ step }: { step: Step }) => (
  <>
    <span className="number">{step.number}</span>
    <Tags step={step} />
    <span className="task">{step.summary?.task}</span>
  </>
);

function Subagent({ run, steps }: { run: Run; steps: Steps }) {
  const { shown, more } = usePages(steps.all, 30, 'end');
  return (
    <Row label="Subagent">
      {more}
      {shown.map((step) => (
        <Fold key={step.number} className="nested" summary={<StepTitle step={step} />}>
          <StepBody run={run} step={step} />
        </Fold>
      ))}
    </Row>
  );
}

function CallRows({ run, call, result, steps }: { run: Run } & Step['calls'][number]) {
  const { running, progress, approvals } = run.activity;
  const tail = progress.find(({ callId }) => callId === call.id)?.tail;
  const waiting = approvals.some(({ callId }) => callId === call.id) ? 'waiting for approval' : 'running';
  const record = run.past.calls.get(call.id);
  const checkpoint = result?.change ? undefined : record?.checkpoint;
  const unlisted = checkpoint ? checkpoint.count - checkpoint.files.length : 0;
  const input = inputOf(call);
  return (
    <div className="call">
      <Row label="Action">
        <b>{call.name}</b>
        <span className="subject">{spelledOut(oneLine(record?.start?.subject ?? '', 200))}</span>
        {result ? (
          <span className={result.isError ? 'outcome minus' : 'outcome'}>
            {result.headline}
            {result.ms > 0 && ` · ${duration(result.ms)}`}
          </span>
        ) : (
          <span className={running ? 'outcome working' : 'outcome'}>{running ? waiting : 'no result yet'}</span>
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
      {(result?.change || !!checkpoint?.count) && (
        <Row label="Changes">
          {result?.change && <Diff change={result.change} />}
          {checkpoint?.files.map((file) => (
            <FileLine key={file.path} {...file} />
          ))}
          {unlisted > 0 && <p className="quiet">and {count(unlisted, 'more file')}</p>}
        </Row>
      )}
    </div>
  );
}

export function StepBody({ run, step: { reply, calls } }: { run: Run; step: Step }) {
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
    </>
  );
}
