import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { scratchProject, setup, WIRES } from '@tarn/testkit/vitest';
import { expect, onTestFinished, test } from 'vitest';

async function secureSetup(provider) {
  const { cwd, path } = { cwd: scratchProject().cwd, path: (name) => `${cwd}/${name}` };
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=test';
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], { cwd, stdio: 'ignore' });
  const tls = { key: readFileSync(path('key')), cert: readFileSync(path('cert')) };
  const { server, project } = await setup(() => 'ok', { provider, tls });

  const tunnels = [];
  const proxy = createServer().on('connect', ({ url, headers }, client) => {
    tunnels.push([url, headers['proxy-authorization']]);
    const upstream = connect(Number(new URL(server.url).port), '127.0.0.1', () =>
      client.write('HTTP/1.1 200 OK\r\n\r\n'),
    );
    for (const socket of [client, upstream]) socket.on('error', () => {});
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const env = { HTTPS_PROXY: `http://me:pw@127.0.0.1:${proxy.address().port}`, NODE_EXTRA_CA_CERTS: path('cert') };
  return { server, tunnels, run: (more?) => project.run(['-p', 'hi'], { env: { ...env, ...more } }) };
}

test.each(WIRES)('C4 %s goes through HTTPS_PROXY with a private CA, unless NO_PROXY says not to', async (provider) => {
  const { server, tunnels, run } = await secureSetup(provider);
  expect((await run()).stdout).toBe('ok\n');
  expect((await run({ NO_PROXY: 'example.test,127.0.0.1' })).stdout).toBe('ok\n');
  expect(tunnels).toEqual([[new URL(server.url).host, `Basic ${btoa('me:pw')}`]]);
});

test('C4 an untrusted certificate fails at once and names the cure', async () => {
  const { run, tunnels } = await secureSetup('anthropic');
  const { code, stderr } = await run({ NODE_EXTRA_CA_CERTS: undefined });
  expect([code, tunnels.length]).toEqual([1, 1]);
  expect(stderr).toMatch(/self.signed certificate.*NODE_EXTRA_CA_CERTS/);
});
