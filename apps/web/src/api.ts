import type { Answers, Command } from '@tarn/core/views';
import { BODY_MB, type Message } from '@tarn/server/feed';

export const token = new URLSearchParams(location.search).get('token') ?? '';

const NO_ANSWER = 'Tarn does not answer. If it has stopped, run tarn serve again and open the address that it prints.';
const OLD_TOKEN = 'Tarn has been started again since this page was opened. Open the address that it printed last.';

/** With a body, a POST. Rejects with the server's own words. */
export async function request(path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const json = body && new Blob([JSON.stringify(body)], { type: 'application/json' });
  // A browser that is still sending does not read the server's refusal.
  if (json && json.size > BODY_MB * 2 ** 20) throw new Error(`That is more than the ${BODY_MB} MB that can be sent.`);
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(path, { method: body ? 'POST' : 'GET', headers, body: json, signal }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  if (response.status === 401) throw new Error(OLD_TOKEN);
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const getJson = async <T>(path: string): Promise<T> => (await request(path)).json();

export const sessionPath = (id: string, action: string): string => `/sessions/${encodeURIComponent(id)}/${action}`;

/** With an id, makes sure that the server knows that session, which has had no message yet. */
export async function createSession(sessionId?: string): Promise<string> {
  const response = await request('/sessions', { sessionId });
  return (await response.json()).sessionId;
}

export const sendMessage = (id: string, message: Message): Promise<unknown> =>
  request(sessionPath(id, 'messages'), message);

/** Takes a message off the server's hands. Only one page can. */
export async function takeHeld(id: string, heldId: number): Promise<Message> {
  const response = await request(sessionPath(id, `messages/${heldId}/take`), {});
  return response.json();
}

export const interrupt = (id: string): Promise<unknown> => request(sessionPath(id, 'interrupt'), {});

export async function sendCommand<C extends Command>(id: string, command: C): Promise<Answers[C['type']]> {
  const response = await request(sessionPath(id, 'commands'), command);
  return (await response.json()).answer;
}
