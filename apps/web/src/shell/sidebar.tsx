import type { Listed } from '@tarn/server/feed';
import { useRef, useState } from 'react';
import { dateOf } from '../figures.ts';
import { exported, useLibrary } from '../library.ts';
import { Status, usePages } from '../parts.tsx';
import { hrefOf } from '../route.ts';
import { Theme } from './theme.tsx';

/** For the first listed attempt of each group, the address that compares its first two. Number 0 only chose among them. */
function comparisons(sessions: Listed[]): Map<Listed | undefined, { href: string; size: number }> {
  const groups = new Map<string, Listed[]>();
  for (const session of sessions)
    if (session.attempt?.number)
      groups.set(session.attempt.group, [...(groups.get(session.attempt.group) ?? []), session]);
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

export function Sidebar({ current, openFile }: { current?: string; openFile(file?: File): void }) {
  const { sessions, files } = useLibrary();
  const [query, setQuery] = useState('');
  const chooser = useRef<HTMLInputElement>(null);
  const words = query.toLowerCase().split(/\s+/);
  const found = (sessions ?? []).filter(({ title, cwd, sessionId }) =>
    words.every((word) => `${title} ${cwd} ${sessionId}`.toLowerCase().includes(word)),
  );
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
        <input
          type="search"
          aria-label="Search the sessions"
          placeholder="Search the sessions"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
      )}
      <nav aria-label="Sessions">
        {files.map(({ id, file, title }) => (
          <a key={id} className="item" href={hrefOf('session', id)} aria-current={id === current}>
            <span>{title || 'Untitled'}</span>
            <small>{file}</small>
          </a>
        ))}
        {shown.map((session) => {
          const { sessionId, title, cwd, time, attempt, state } = session;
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
                  {(state === 'running' || state === 'asking') && <Status status={state} />}{' '}
                  {attempt?.number ? `attempt ${attempt.number}` : cwd.split('/').at(-1)} · {dateOf(time)}
                </small>
              </a>
            </div>
          );
        })}
        {more}
        {sessions && !found.length && <p className="empty">{query ? 'No session matches.' : 'No sessions yet.'}</p>}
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
        <Theme />
      </footer>
    </aside>
  );
}
