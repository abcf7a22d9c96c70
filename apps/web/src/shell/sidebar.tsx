import type { Listed } from '@tarn/server/feed';
import { useRef, useState } from 'react';
import { exported, useLibrary } from '../library.ts';
import { describeStatus, Status, usePages } from '../parts.tsx';
import { hrefOf } from '../route.ts';
import { AttemptState, describeAttemptState } from '../runs/checks.tsx';
import { Theme } from './theme.tsx';

/** For the first listed attempt of each group, the address that compares its first two. */
function comparisons(sessions: Listed[]): Map<Listed | undefined, { href: string; size: number }> {
  const groups = new Map<string, Listed[]>();
  for (const session of sessions)
    if (session.attempt) groups.set(session.attempt.group, [...(groups.get(session.attempt.group) ?? []), session]);
  return new Map(
    [...groups.values()]
      .filter((group) => group.length > 1)
      .map((group) => {
        const ids = group
          .toSorted((a, b) => (a.attempt?.number ?? 0) - (b.attempt?.number ?? 0))
          .map(({ sessionId }) => sessionId);
        return [group[0], { href: hrefOf('compare', ...ids.slice(0, 2)), size: group.length }];
      }),
  );
}

/** Such as "16:50" for today, and otherwise "Jan 02 2027". Intl would take longer to load than the list to draw. */
function briefTime(time: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toTimeString().slice(0, 5) : date.toDateString().slice(4);
}

/** Number 0 of a group is the selector, which only chose among the attempts. */
const isSelector = ({ attempt }: Listed) => attempt?.number === 0;

/** As the list words it. */
function outcomeOf({ status, attemptState }: Listed): string {
  return attemptState ? describeAttemptState(attemptState) : describeStatus(status ?? '');
}

interface FilterProps {
  sessions: Listed[];
  /** Empty for all. */
  wanted: string;
  choose(outcome: string): void;
}

function OutcomeFilter({ sessions, wanted, choose }: FilterProps) {
  const outcomes = new Set([wanted, ...sessions.map(outcomeOf)].filter(Boolean).sort());
  return (
    <select aria-label="Outcome" value={wanted} onChange={(event) => choose(event.target.value)}>
      <option value="">All</option>
      {[...outcomes].map((each) => (
        <option key={each} value={each}>
          {each} ({sessions.filter((session) => outcomeOf(session) === each).length})
        </option>
      ))}
    </select>
  );
}

export function Sidebar({ current, openFile }: { current?: string; openFile(file?: File): void }) {
  const { sessions, files } = useLibrary();
  const [query, setQuery] = useState('');
  const [wanted, setWanted] = useState('');
  const chooser = useRef<HTMLInputElement>(null);
  const words = query.toLowerCase().split(/\s+/);
  const listed = (sessions ?? []).filter((session) => !isSelector(session));
  const matching = listed.filter(({ title, cwd, sessionId }) =>
    words.every((word) => `${title} ${cwd} ${sessionId}`.toLowerCase().includes(word)),
  );
  const found = matching.filter((session) => !wanted || outcomeOf(session) === wanted);
  const { shown, more } = usePages(found, 100, 'start');
  const offers = comparisons(found);
  return (
    <aside className="sidebar">
      <div className="brand">
        <b>Tarn</b>
        {!exported && (
          <a className="button" href={hrefOf()}>
            New chat
          </a>
        )}
      </div>
      {!exported && (
        <div className="filters">
          <input
            type="search"
            aria-label="Search the sessions"
            placeholder="Search"
            value={query}
            onChange={(event) => setQuery(event.target.value)}
          />
          <OutcomeFilter sessions={matching} wanted={wanted} choose={setWanted} />
        </div>
      )}
      <nav aria-label="Sessions">
        {files.map(({ id, file, title }) => (
          <a key={id} className="item" href={hrefOf('session', id)} aria-current={id === current}>
            <span>{title || 'Untitled'}</span>
            <small>{file}</small>
          </a>
        ))}
        {shown.map((session) => {
          const { sessionId, title, cwd, time, attempt, attemptState, status } = session;
          const offer = offers.get(session);
          return (
            <div key={sessionId}>
              {offer && (
                <a className="offer" href={offer.href}>
                  Compare {offer.size} attempts
                </a>
              )}
              <a className="item" href={hrefOf('session', sessionId)} aria-current={sessionId === current} title={cwd}>
                <span>{title || 'Untitled'}</span>
                <small>
                  {attemptState ? <AttemptState state={attemptState} /> : status && <Status status={status} />}{' '}
                  {attempt?.number ? `attempt ${attempt.number}` : cwd.split('/').at(-1)} · {briefTime(time)}
                </small>
              </a>
            </div>
          );
        })}
        {more}
        {sessions && !found.length && (
          <p className="empty">{sessions.length ? 'No session matches.' : 'No sessions yet.'}</p>
        )}
      </nav>
      <footer>
        <button
          type="button"
          title="A Trae trajectory file. You can also drop one on the page"
          onClick={() => chooser.current?.click()}
        >
          Open a trajectory
        </button>
        <input
          ref={chooser}
          type="file"
          accept=".json"
          hidden
          onChange={({ target }) => {
            openFile(target.files?.[0]);
            target.value = '';
          }}
        />
        {!exported && (
          <a className="button" href={hrefOf('batch')}>
            Open a batch
          </a>
        )}
        <Theme />
      </footer>
    </aside>
  );
}
