// Every change of the run, of a turn or of a step, or all that is uncommitted.
import { count, type FileChange, oneLine } from '@tarn/core/views';
import { checkpointsWithChanges, turnsWithChanges } from '@tarn/server/scopes';
import { useEffect, useMemo, useState } from 'react';
import { sendCommand } from '../api.ts';
import { sum } from '../figures.ts';
import { Problem, useAttempt } from '../parts.tsx';
import { go, hrefOf } from '../route.ts';
import type { Run } from '../run.ts';
import { FileDiffs } from './files.tsx';
import { FindBox } from './find-box.tsx';
import { hasFolder, type ReviewScope, useChanges } from './source.ts';

const FILES_AT_ONCE = 25;

interface Choice {
  /** In the page's address: empty for the run, or else the id of a prompt or a checkpoint. */
  place: string;
  label: string;
  scope: ReviewScope;
}

const WHOLE_RUN: Choice = { place: '', label: 'The whole run', scope: {} };
const UNCOMMITTED: Choice = { place: 'uncommitted', label: 'All that is uncommitted', scope: { uncommitted: true } };

/** Steps are too many to list, so one is offered only once a link has led to it. */
function choicesFor(run: Run, place: string): Choice[] {
  const { prompts, steps } = run.past;
  const turns = turnsWithChanges(steps.timeline).map(({ id, text }) => {
    const number = prompts.findIndex((prompt) => prompt.id === id) + 1;
    return { place: String(id), label: `Turn ${number}: ${oneLine(text, 60)}`, scope: { turn: id } };
  });
  const linked = checkpointsWithChanges(steps.timeline).filter(({ id }) => String(id) === place);
  const step = linked.map(({ id }) => {
    const number = steps.all.findLast(({ reply }) => reply.id < id)?.number;
    return { place, label: `Step ${number}`, scope: { checkpoint: id } };
  });
  return [WHOLE_RUN, ...turns, ...step, ...(hasFolder(run) ? [UNCOMMITTED] : [])];
}

/** What a job has changed since the last turn is in no checkpoint until the agent is asked to look. */
function useJobsChanges(run: Run): string | undefined {
  const { problem, attempt } = useAttempt();
  const { jobs, running } = run.activity;
  const jobStates = running ? '' : jobs.map(({ state }) => state).join();
  useEffect(() => {
    if (jobStates) void attempt(() => sendCommand(run.id, { type: 'diff', unsure: true, lines: false }));
  }, [run, jobStates]);
  return problem;
}

function LastRevert({ run }: { run: Run }) {
  const { problem, attempt } = useAttempt();
  const last = run.past.steps.timeline.standing.findLast(({ by }) => by === 'agent');
  if (run.file || !last?.prompt.isRevert) return null;
  const { id, text } = last.prompt;

  async function takeBack() {
    const { restored } = await sendCommand(run.id, { type: 'undo', from: id });
    if (!restored.length) throw new Error('The file has changed since, so the revert stays. /undo can force it.');
  }
  return (
    <div role="status">
      <button type="button" className="link" disabled={run.activity.running} onClick={() => attempt(takeBack)}>
        Take back “{text}”
      </button>
      <Problem text={problem} />
    </div>
  );
}

export const Tally = ({ files }: { files: FileChange[] }) => (
  <p className="tally">
    {count(files.length, 'file')} <span className="plus">+{sum(files, ({ added }) => added)}</span>{' '}
    <span className="minus">−{sum(files, ({ removed }) => removed)}</span>
  </p>
);

function Changes({ run, scope }: { run: Run; scope: ReviewScope }) {
  const { timeline } = run.past.steps;
  const mayHaveChanges = scope.uncommitted || timeline.all.length > 0;
  const { value: files = mayHaveChanges ? undefined : [], problem } = useChanges(run, scope, mayHaveChanges);
  const [filter, setFilter] = useState('');
  const wanted = useMemo(
    () => files?.filter(({ path, from = '' }) => `${from}\n${path}`.toLowerCase().includes(filter.toLowerCase())) ?? [],
    [files, filter],
  );
  if (problem) return <Problem text={problem} />;
  if (!files) return <p className="empty working">Loading</p>;
  if (run.past.header?.importedFrom) return <p className="empty">A trajectory does not say which files changed.</p>;
  if (!files.length) return <p className="empty">There are no changes here.</p>;

  const isInScope = (promptId: number) =>
    !scope.uncommitted && !scope.checkpoint && (scope.turn ?? promptId) === promptId;
  const hasUnsure = checkpointsWithChanges(timeline).some(({ by, prompt }) => by === 'unsure' && isInScope(prompt.id));
  return (
    <>
      <div className="toolbar">
        <Tally files={wanted} />
        <FindBox label="Find a file" value={filter} set={setFilter} />
      </div>
      {hasUnsure && (
        <p className="notice">
          This includes what changed while a job or another session ran. Some of that may be your own work.
        </p>
      )}
      <FileDiffs run={run} scope={scope} files={wanted} pageSize={FILES_AT_ONCE} />
    </>
  );
}

export function Review({ run, place = '' }: { run: Run; place?: string }) {
  const { past } = run;
  // The timeline grows in place.
  const choices = useMemo(() => choicesFor(run, place), [run, past, place, past.steps.timeline.all.length]);
  const chosen = choices.find((choice) => choice.place === place) ?? WHOLE_RUN;
  const problem = useJobsChanges(run);
  return (
    <div className="scroller">
      <section className="review" aria-label="Review">
        <div className="toolbar">
          <select
            aria-label="Changes of"
            value={chosen.place}
            onChange={(event) => go(hrefOf('session', run.id, 'review', event.target.value))}
          >
            {choices.map((choice) => (
              <option key={choice.place} value={choice.place}>
                {choice.label}
              </option>
            ))}
          </select>
          <LastRevert run={run} />
        </div>
        <Problem text={problem} />
        <Changes key={chosen.place} run={run} scope={chosen.scope} />
      </section>
    </div>
  );
}
