import { once } from 'node:events';
import { bash, type Json } from '@tarn/testkit';
import { gapsOf, mb, median, memoryOf, ms, newProject, type Suite, serve } from './measure.ts';

export const http: Suite = async function* () {
  const project = newProject({ 'README.md': '# demo\n' });
  const server = await serve(project, () => 'ok');
  const child = project.start(['serve', '--max-steps', '100000']);
  const url = new URL(`${await once(child.stdout, 'data')}`.trim());
  const headers = { authorization: `Bearer ${url.searchParams.get('token')}`, 'content-type': 'application/json' };
  const post = async (path: string, body: Json = {}) => {
    const started = performance.now();
    const response = await fetch(url.origin + path, {
      method: 'POST',
      headers,
      body: JSON.stringify({ message: 'go', ...body }),
    });
    const text = await response.text();
    if (!text.includes('"status":"done"')) throw new Error(text.slice(-500));
    return { text, took: performance.now() - started };
  };
  const fresh: number[] = [];
  const further: number[] = [];
  for (let n = 0; n < 9; n++) {
    const { text, took } = await post('/chat');
    fresh.push(took);
    further.push((await post('/chat', { sessionId: JSON.parse(text).sessionId })).took);
  }
  yield ['`POST /chat`: a new session, a further turn', ms(median(fresh)), ms(median(further))];
  for (const total of [200, 2000]) {
    server.script = (n) => (n < total ? bash(`echo ${n}`) : 'ok');
    server.requests.length = 0;
    await post('/chat/stream');
    yield [
      `\`POST /chat/stream\`, ${total} shell steps: a step, the server's peak memory`,
      ms(median(gapsOf(server))),
      mb(memoryOf(child.pid, 'VmHWM')),
    ];
  }
  server.close();
  project.remove();
};
