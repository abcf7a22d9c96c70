// The turns that were given to attempts: who won, what each check said, and what it all cost.
import {
  type Attempt,
  type AttemptRun,
  addTotals,
  count,
  describeVerdict,
  dollars,
  NO_TOTALS,
  oneLine,
} from '@tarn/core/views';
import { Status } from '../parts.tsx';
import { hrefOf } from '../route.ts';
import type { Run } from '../run.ts';
import { FileLine } from '../trace/diff.tsx';
import { Markdown } from '../trace/markdown.tsx';
import { AttemptState, Check, Checks } from './checks.tsx';

const FILES_LISTED = 10;

const UNDER_WAY: Attempt['state'][] = ['waiting', 'running', 'verifying'];

/** The journal's last word on an attempt is out of date if Tarn was killed. */
function stateIn(run: Run, { state }: Attempt): Attempt['state'] {
  const isAtWork = run.activity.running || run.status === 'elsewhere';
  return UNDER_WAY.includes(state) && !isAtWork ? 'unfinished' : state;
}

/** Its line says why it was dropped, or what it is doing. A failed check has its own place. */
function lineOf({ state, line }: Attempt): string {
  return ['failed', 'passed', 'chosen'].includes(state) ? '' : line;
}

const factsOf = ({ model, steps, costUsd }: Attempt) => [model, count(steps, 'step'), dollars(costUsd)].join(' · ');

export const AttemptsInChat = ({ run, attempts }: { run: Run; attempts: Attempt[] }) => (
  <section className="step attempts" aria-label="Attempts">
    {attempts.map((attempt) => (
      <p key={attempt.number} className="title">
        <span className="number">{attempt.number}</span>
        <AttemptState state={stateIn(run, attempt)} />
        <span className="subject">{lineOf(attempt)}</span>
        <span className="outcome">{factsOf(attempt)}</span>
      </p>
    ))}
    <a className="link" href={hrefOf('session', run.id, 'attempts')}>
      Their checks and changes
    </a>
  </section>
);

/** Each attempt is a session of its own, which only the server has. */
function Links({ attempt: { sessionId, files }, rival }: { attempt: Attempt; rival?: Attempt }) {
  if (!sessionId) return null;
  return (
    <p className="links">
      <a href={hrefOf('session', sessionId, 'steps')}>Its steps</a>
      {Boolean(files?.length) && <a href={hrefOf('session', sessionId, 'review')}>Its changes</a>}
      {rival?.sessionId && (
        <a href={hrefOf('compare', rival.sessionId, sessionId)}>Compare with attempt {rival.number}</a>
      )}
    </p>
  );
}

function Card({ run, attempt, rival }: { run: Run; attempt: Attempt; rival?: Attempt }) {
  const { number, state, answer, files = [] } = attempt;
  return (
    <article className={`attempt ${state}`} aria-label={`Attempt ${number}`}>
      <header>
        <h3>Attempt {number}</h3>
        <AttemptState state={stateIn(run, attempt)} />
        <span className="outcome">{factsOf(attempt)}</span>
      </header>
      <p className="quiet">{lineOf(attempt)}</p>
      {answer && <Markdown text={answer} />}
      <div>
        {files.slice(0, FILES_LISTED).map((file) => (
          <FileLine key={file.path} {...file} />
        ))}
        {files.length > FILES_LISTED && <p className="quiet">and more files</p>}
      </div>
      <Checks attempt={attempt} />
      {!run.file && <Links attempt={attempt} rival={rival} />}
    </article>
  );
}

function Turn({ run, attemptRun }: { run: Run; attemptRun: AttemptRun }) {
  const { id, verify, attempts, end } = attemptRun;
  const { prompts, entries } = run.past;
  const task = prompts.findLast((prompt) => prompt.id < id);
  const nextPrompt = prompts.find((prompt) => prompt.id > id)?.id ?? Number.POSITIVE_INFINITY;
  const ownEntries = entries.filter((entry) => entry.id > id && entry.id < nextPrompt && entry.agent === 'main');
  const result = ownEntries.find((entry) => entry.type === 'result');
  // Only the result has the cost of choosing among the attempts too.
  const { costUsd } = result ?? attempts.reduce(addTotals, NO_TOTALS);
  const winner = attempts.find(({ number }) => number === end?.winner);
  const winnerFirst = attempts.toSorted((a, b) => Number(b === winner) - Number(a === winner));
  const [first, second] = winnerFirst;
  return (
    <section aria-label="Run of attempts">
      <h2>{oneLine(task?.text ?? '', 200)}</h2>
      <p className="quiet">
        <Status status={result?.status ?? (task === prompts.at(-1) ? run.status : 'killed')} />{' '}
        {count(attempts.length, 'attempt')} · {dollars(costUsd)} {costUsd !== null && (result ? 'in all' : 'so far')}
        {verify && (
          <>
            {' · checked with '}
            <code>{verify}</code>
          </>
        )}
      </p>
      {end && <p className="plain verdict">{describeVerdict(attemptRun).join('\n')}</p>}
      <div className="cards">
        {winnerFirst.map((attempt) => (
          <Card key={attempt.number} run={run} attempt={attempt} rival={attempt === first ? second : first} />
        ))}
      </div>
      {end?.check && <Check title="The check in your folder" {...end.check} />}
    </section>
  );
}

export function Attempts({ run }: { run: Run }) {
  const { attemptRuns } = run.past;
  if (!attemptRuns.length) return <p className="empty">No turn of this session was given to attempts.</p>;
  return (
    <div className="scroller">
      <div className="runs">
        {attemptRuns.toReversed().map((attemptRun) => (
          <Turn key={attemptRun.id} run={run} attemptRun={attemptRun} />
        ))}
      </div>
    </div>
  );
}
