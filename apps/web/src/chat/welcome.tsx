import type { ServerInfo } from '@tarn/server/feed';
import { useEffect, useRef, useState } from 'react';
import { createSession, getJson, interrupt, RequestError, sendCommand, startTurn } from '../api.ts';
import { go, hrefOf } from '../route.ts';
import { Header } from '../shell/header.tsx';
import { Composer } from './composer.tsx';

const showSession = (id: string) => go(hrefOf('session', id));

/** The session of a new chat. A first message opens it, unless a command has had to do so earlier. */
function useNewSession() {
  const sessionId = useRef<string>(undefined);

  /** The server closes an idle session, and one without a message leaves nothing to open again. */
  async function existing(): Promise<string | undefined> {
    try {
      if (sessionId.current) await sendCommand(sessionId.current, { type: 'info' });
      return sessionId.current;
    } catch (error) {
      if (!(error instanceof RequestError) || error.status !== 404) throw error;
      sessionId.current = undefined;
      throw new Error('This chat was idle for too long, and has lost what its commands had set. Set that again.');
    }
  }

  async function open(): Promise<string> {
    sessionId.current = (await existing()) ?? (await createSession());
    return sessionId.current;
  }
  return { existing, open };
}

export function Welcome() {
  const [info, setInfo] = useState<ServerInfo>();
  const session = useNewSession();
  // The list of sessions already says so when the server is gone.
  useEffect(() => void getJson<ServerInfo>('/info').then(setInfo, () => {}), []);
  return (
    <>
      <Header title="New chat" />
      <div className="welcome">
        <h2>What shall we work on?</h2>
        <p className="quiet path">{info?.cwd}&nbsp;</p>
        <Composer
          id="new"
          send={async (message) => showSession(await startTurn(message, await session.existing()))}
          stop={async () => interrupt(await session.open())}
          isTurnRunning={false}
          page={{ session: session.open, changed() {}, turnStarted: showSession }}
        />
        {!!info?.warnings.length && <p className="notice">{info.warnings.join('\n')}</p>}
      </div>
    </>
  );
}
