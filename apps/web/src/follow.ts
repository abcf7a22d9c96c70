import { messageOf } from '@tarn/core/views';
import { HEARTBEAT_MS, type Loaded } from '@tarn/server/feed';
import { request, sessionPath, token } from './api.ts';
import type { Run } from './run.ts';

const RETRY_MS = 1000;
/** A connection can die with no sign, as when a laptop sleeps. */
const SILENCE_MS = 3 * HEARTBEAT_MS;

/** Passes on a run's updates until the connection is lost or `stopped` aborts. */
function listen(run: Run, journalBytes: number, stopped: AbortSignal): Promise<void> {
  const query = new URLSearchParams({
    token,
    session: run.id,
    after: `${run.view.lastId}`,
    journalBytes: `${journalBytes}`,
  });
  const socket = new WebSocket(`${location.origin.replace('http', 'ws')}/watch?${query}`);
  return new Promise((resolve) => {
    let silence = setTimeout(end, SILENCE_MS);
    function end() {
      clearTimeout(silence);
      stopped.removeEventListener('abort', end);
      socket.close();
      resolve();
    }
    stopped.addEventListener('abort', end);
    socket.onclose = end;
    socket.onmessage = ({ data }) => {
      clearTimeout(silence);
      silence = setTimeout(end, SILENCE_MS);
      run.receive(JSON.parse(data));
    };
  });
}

/** Keeps a run up to date until `stopped` aborts, and connects again whenever the connection is lost. */
export async function follow(run: Run, stopped: AbortSignal): Promise<void> {
  while (!stopped.aborted) {
    let problem: string | undefined;
    try {
      // A long journal loads much faster over HTTP than over the socket.
      const response = await request(sessionPath(run.id, `state?after=${run.view.lastId}`), undefined, stopped);
      const loaded: Loaded = await response.json();
      run.receive([loaded]);
      await listen(run, loaded.journalBytes, stopped);
    } catch (error) {
      problem = messageOf(error);
    }
    run.loseConnection(problem);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
