import { count, dollars } from '@tarn/core/views';
import { request, sessionPath } from './api.ts';
import { Overview } from './charts/overview.tsx';
import { Chat } from './chat/chat.tsx';
import { useLibrary, useRun } from './library.ts';
import { Problem, Status, useAttempt } from './parts.tsx';
import { hrefOf } from './route.ts';
import { Header } from './shell/header.tsx';
import { StepsView } from './steps/steps.tsx';

const VIEWS = { chat: 'Chat', steps: 'Steps', overview: 'Overview' };

async function download(id: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(sessionPath(id, 'export'))).blob());
  Object.assign(document.createElement('a'), { href, download: `tarn-${id}.html` }).click();
  URL.revokeObjectURL(href);
}

export function Session({ id, view = 'chat', step }: { id: string; view?: string; step: number }) {
  const { run, listed, title, problem, nudge } = useRun(id);
  const { refresh, offline } = useLibrary();
  const action = useAttempt();
  if (!run.loaded)
    return (
      <>
        <Header title={listed?.title ?? 'Session'} />
        {problem ? <Problem text={problem} /> : <p className="empty working">Loading</p>}
      </>
    );

  const { steps, header } = run.past;
  const facts = [
    steps.all.at(-1)?.reply.model,
    count(steps.all.length, 'step'),
    dollars(run.view.spent.costUsd),
    header?.cwd,
  ];
  return (
    <>
      <Header title={title} urgent={run.status === 'asking'}>
        <p className="facts">
          <Status status={run.status} /> {facts.filter(Boolean).join(' · ')}
        </p>
      </Header>
      <div className="bar">
        <nav aria-label="Views">
          {Object.entries(VIEWS).map(([key, name]) => (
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
        {listed?.state === 'idle' && (
          <button
            type="button"
            className="link"
            title="End its shell and jobs, so that another Tarn can open it"
            onClick={() => action.attempt(() => request(sessionPath(id, 'close'), {}).then(refresh))}
          >
            Release
          </button>
        )}
      </div>
      <Problem text={action.problem ?? (!offline && problem)} />
      {view === 'steps' ? (
        <StepsView run={run} number={step} />
      ) : view === 'overview' ? (
        <Overview run={run} />
      ) : (
        <Chat run={run} nudge={nudge} />
      )}
    </>
  );
}
