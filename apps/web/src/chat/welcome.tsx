import type { ServerInfo } from '@tarn/server/feed';
import { useEffect, useState } from 'react';
import { getJson, startTurn } from '../api.ts';
import { go, hrefOf } from '../route.ts';
import { Header } from '../shell/header.tsx';
import { Composer } from './composer.tsx';

export function Welcome() {
  const [info, setInfo] = useState<ServerInfo>();
  // The list of sessions already says so when the server is gone.
  useEffect(() => void getJson<ServerInfo>('/info').then(setInfo, () => {}), []);
  return (
    <>
      <Header title="New chat" />
      <div className="welcome">
        <h2>What shall we work on?</h2>
        <p className="quiet path">{info?.cwd}&nbsp;</p>
        <Composer id="new" send={async (message) => go(hrefOf('session', await startTurn(message)))} />
        {!!info?.warnings.length && <p className="notice">{info.warnings.join('\n')}</p>}
      </div>
    </>
  );
}
