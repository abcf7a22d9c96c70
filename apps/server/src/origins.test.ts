import { once } from 'node:events';
import { setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

const TOKEN = 'a-token-that-the-page-knows';
const PAGE = 'http://localhost:3000';

async function served() {
  const { project } = await setup(['ok']);
  const child = project.start(['serve', '--allow-origin', `${PAGE}/`], { env: { TARN_SERVE_TOKEN: TOKEN } });
  const [printed] = await once(child.stdout, 'data');
  const url = `${new URL(printed).origin}/chat`;
  return (method, headers) =>
    fetch(url, { method, headers, body: method === 'POST' ? '{"message": "hi"}' : undefined });
}

test('a page at an allowed origin calls the API with the token from the environment', async () => {
  const request = await served();
  const preflight = await request('OPTIONS', { origin: PAGE, 'access-control-request-headers': 'authorization' });
  const answer = await request('POST', { origin: PAGE, authorization: `Bearer ${TOKEN}` });
  expect(preflight.headers.get('access-control-allow-headers')).toBe('authorization');
  expect([answer.status, answer.headers.get('access-control-allow-origin')]).toEqual([200, PAGE]);
});

test('an allowed origin still needs the token, and no other gets in with it', async () => {
  const request = await served();
  const withoutToken = await request('POST', { origin: PAGE });
  const fromElsewhere = await request('POST', { origin: 'http://localhost:3001', authorization: `Bearer ${TOKEN}` });
  expect([withoutToken.status, fromElsewhere.status]).toEqual([401, 403]);
});
