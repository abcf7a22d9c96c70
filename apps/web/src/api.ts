import type { AttemptsRequest } from '@tarn/core/commands';
import type { Answers, Command, Event, Result } from '@tarn/core/views';
import { APP_FRAME_MS, SESSION_HEADER, type State } from '@tarn/server/feed';

const token = new URLSearchParams(location.search).get('token');

export class RequestError extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** With a body, a POST. Rejects with the server's own words. */
export async function request(path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(path, {
    method: body ? 'POST' : 'GET',
    headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error('Tarn does not answer. If it has stopped, run tarn serve again and open the new address.');
  });
  if (!response.ok) throw new RequestError((await response.json()).error, response.status);
  return response;
}

export const getJson = async <T>(path: string): Promise<T> => (await request(path)).json();

export const sessionPath = (id: string, action: string): string => `/sessions/${encodeURIComponent(id)}/${action}`;

/** Gives the session's id. The turn is then followed like any other, so a reload is no special case. */
export async function startTurn(message: string, sessionId?: string): Promise<string> {
  const response = await request('/chat/stream', { message, sessionId, frameMs: APP_FRAME_MS });
  await response.body?.cancel();
  return response.headers.get(SESSION_HEADER) ?? '';
}

export async function createSession(): Promise<string> {
  const response = await request('/sessions', {});
  return (await response.json()).sessionId;
}

export const interrupt = (id: string): Promise<unknown> => request(sessionPath(id, 'interrupt'), {});

export async function sendCommand<C extends Command>(id: string, command: C): Promise<Answers[C['type']]> {
  const response = await request(sessionPath(id, 'commands'), command);
  return (await response.json()).answer;
}

/** Calls `started` once the attempts can be followed like any other turn. */
export async function runAttempts(id: string, attempts: AttemptsRequest, started: () => void): Promise<Result> {
  const response = await request(sessionPath(id, 'attempts'), attempts);
  started();
  for await (const messages of messagesOf(response)) {
    const result = messages.find((message) => message.type === 'result');
    if (result) return result;
  }
  throw new Error('The connection ended before the attempts did.');
}

/** What has happened in a session since an entry of a journal, and then its events until the running turn ends. */
export async function* follow(id: string, since: { journal: string; after: number }, signal: AbortSignal) {
  const query = new URLSearchParams({ journal: since.journal, after: String(since.after) });
  yield* messagesOf(await request(sessionPath(id, `events?${query}`), undefined, signal));
}

/** The messages of each chunk as it arrives. EventSource cannot send the token's header. */
async function* messagesOf({ body }: Response): AsyncGenerator<(Event | State)[]> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = chunk.value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    if (lines.length) yield lines.filter((line) => line.startsWith('data:')).map((line) => JSON.parse(line.slice(5)));
  }
}
