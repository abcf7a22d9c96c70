import { once } from 'node:events';
import { setup } from '@tarn/testkit/vitest';

/** `tarn serve` in a project, with a client for its API. */
export async function serveIn(project, args = []) {
  const child = project.start(['serve', ...args]);
  const failed = child.done.then(({ stderr }) => [`tarn serve ended: ${stderr}`]);
  const [printed] = await Promise.race([once(child.stdout, 'data'), failed]);
  const url = new URL(/http\S+/.exec(printed)?.[0] ?? printed);
  const api = (path, body?, headers = {}) =>
    fetch(url.origin + path, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${url.searchParams.get('token')}`, ...headers },
      body: body?.constructor === Object ? JSON.stringify(body) : body,
    });
  return { child, url, api, json: async (path, body?) => (await api(path, body)).json() };
}

export async function served(script, { args, ...options }: { args?: string[]; files?: object } = {}) {
  const parts = await setup(script, options);
  return { ...parts, ...(await serveIn(parts.project, args)) };
}
