import { HEARTBEAT_MS } from '@tarn/server/feed';
import { token } from './api.ts';
import type { Run } from './run.ts';

const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 3000;
/** A connection can die with no sign, as when a laptop sleeps. */
const SILENCE_MS = 3 * HEARTBEAT_MS;

/** Keeps a run up to date, and connects again whenever the connection is lost. Gives the function that stops it. */
export function follow(run: Run): () => void {
  let socket: WebSocket;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let retryMs = FIRST_RETRY_MS;

  function connect(): void {
    const query = new URLSearchParams({ token, session: run.id, after: String(run.view.lastId) });
    socket = new WebSocket(`${location.origin.replace('http', 'ws')}/watch?${query}`);
    socket.onmessage = ({ data }) => {
      run.receive(JSON.parse(data));
      if (!run.refusal) retryMs = FIRST_RETRY_MS;
      clearTimeout(timer);
      timer = setTimeout(reconnect, SILENCE_MS);
    };
    socket.onclose = reconnect;
  }

  function disconnect(): void {
    clearTimeout(timer);
    socket.onmessage = null;
    socket.onclose = null;
    socket.close();
  }

  function reconnect(): void {
    disconnect();
    run.loseConnection();
    timer = setTimeout(connect, retryMs);
    retryMs = Math.min(2 * retryMs, SLOWEST_RETRY_MS);
  }

  connect();
  return disconnect;
}
