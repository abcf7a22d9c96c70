import { useEffect } from 'react';
import { request, sessionPath } from './api.ts';
import { Overview } from './charts/overview.tsx';
import { Chat } from './chat/chat.tsx';
import { LatestReason } from './chat/ending.tsx';
import { useRun } from './library.ts';
import { Problem, useAttempt } from './parts.tsx';
import { Review } from './review/review.tsx';
import { go, hrefOf } from './route.ts';
import type { Run } from './run.ts';
import { Attempts } from './runs/attempts.tsx';
import { Facts } from './shell/facts.tsx';
import { Header } from './shell/header.tsx';
import { StepsView } from './steps/steps.tsx';

const VIEWS = { chat: 'Chat', steps: 'Steps', review: 'Review', overview: 'Overview' };

async function download(id: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(sessionPath(id, 'export'))).blob());
  Object.assign(document.createElement('a'), { href, download: `tarn-${id}.html` }).click();
  URL.revokeObjectURL(href);
}

function View({ run, name, place }: { run: Run; name: string; place?: string }) {
  if (name === 'steps') return <StepsView run={run} number={Number(place)} />;
  if (name === 'review') return <Review run={run} place={place} />;
  if (name === 'attempts') return <Attempts run={run} />;
  if (name === 'overview') return <Overview run={run} />;
  return <Chat run={run} />;
}

interface Props {
  id: string;
  view?: string;
  place?: string;
  /** Set for a new chat, which moves to an address of its own once something has been said. */
  onBegun?(): void;
}

export function Session({ id, view = 'chat', place, onBegun }: Props) {
  const { run, listed, title, problem } = useRun(id);
  const action = useAttempt();
  const hasBegun = run.view.lastId > 0;
  useEffect(() => {
    if (!hasBegun || !onBegun) return;
    go(hrefOf('session', id));
    onBegun();
  }, [hasBegun, onBegun, id]);

  if (!run.loaded)
    return (
      <>
        <Header title={onBegun ? 'New chat' : (listed?.title ?? 'Session')} />
        {problem ? <Problem text={problem} /> : <p className="empty working">Loading</p>}
      </>
    );

  const views = run.past.attemptRuns.length ? { ...VIEWS, attempts: 'Attempts' } : VIEWS;
  const isChat = view === 'chat';
  const showChat = () => isChat || go(hrefOf('session', id));
  return (
    <>
      <Header title={hasBegun ? title : 'New chat'} urgent={run.status === 'asking'}>
        <Facts run={run} showChat={showChat} attempt={action.attempt} />
      </Header>
      <div className="bar" hidden={!hasBegun}>
        <nav aria-label="Views">
          {Object.entries(views).map(([key, name]) => (
            <a key={key} href={hrefOf('session', id, key)} aria-current={key === view}>
              {name}
            </a>
          ))}
        </nav>
        <a className="link" href={hrefOf('compare', id)}>
          Compare
        </a>
        {!run.file && (
          <button
            type="button"
            className="link"
            title="Save as one HTML file"
            onClick={() => action.attempt(() => download(id))}
          >
            Export
          </button>
        )}
        {run.holder === 'server' && !run.activity.running && (
          <button
            type="button"
            className="link"
            title="End its shell, its jobs and its permissions for this session"
            onClick={() => action.attempt(() => request(sessionPath(id, 'close'), {}))}
          >
            Release
          </button>
        )}
      </div>
      <Problem text={action.problem ?? problem} />
      {!isChat && <LatestReason run={run} />}
      {!isChat && run.status === 'asking' && (
        <p className="notice">
          A question waits for your answer <a href={hrefOf('session', id)}>in the chat</a>.
        </p>
      )}
      <View run={run} name={view} place={place} />
    </>
  );
}
