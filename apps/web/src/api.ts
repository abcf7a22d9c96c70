import type { Event } from '@tarn/core/views';
import { SESSION_HEADER, type State } from '@tarn/server/feed';

const token = new URLSearchParams(location.search).get('token');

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
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const getJson = async <T>(path: string): Promise<T> => (await request(path)).json();

export const sessionPath = (id: string, action: string): string => `/sessions/${encodeURIComponent(id)}/${action}`;

/** Gives the session's id. The turn is then followed like any other, so a reload is no special case. */
export async function startTurn(message: string, sessionId?: string): Promise<string> {
  const response = await request('/chat/stream', { message, sessionId });
  await response.body?.cancel();
  return response.headers.get(SESSION_HEADER) ?? '';
}

/** The messages of each chunk as it arrives. EventSource cannot send the token's header. */
export async function* follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<(Event | State)[]> {
  const { body } = await request(sessionPath(id, `events?after=${after}`), undefined, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = chunk.value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    if (lines.length) yield lines.filter((line) => line.startsWith('data:')).map((line) => JSON.parse(line.slice(5)));
  }
}
