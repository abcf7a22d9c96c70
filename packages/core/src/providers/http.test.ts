import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { scratchProject, setup, tunnelProxy, WIRES } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

async function secureSetup(provider) {
  const { cwd, path } = { cwd: scratchProject().cwd, path: (name) => `${cwd}/${name}` };
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=test';
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], { cwd, stdio: 'ignore' });
  const tls = { key: readFileSync(path('key')), cert: readFileSync(path('cert')) };
  const { server, project } = await setup(() => 'ok', { provider, tls });

  const { address, tunnels, credentials } = await tunnelProxy();
  const env = { HTTPS_PROXY: `http://me:pw@${address}`, NODE_EXTRA_CA_CERTS: path('cert') };
  return { server, tunnels, credentials, run: (more?) => project.run(['-p', 'hi'], { env: { ...env, ...more } }) };
}

test.each(WIRES)('%s goes through HTTPS_PROXY with a private CA, unless NO_PROXY says not to', async (provider) => {
  const { server, tunnels, credentials, run } = await secureSetup(provider);
  expect((await run()).stdout).toBe('ok\n');
  expect((await run({ NO_PROXY: 'example.test,127.0.0.1' })).stdout).toBe('ok\n');
  expect([tunnels, credentials]).toEqual([[new URL(server.url).host], [`Basic ${btoa('me:pw')}`]]);
});

test('an untrusted certificate fails at once and names the cure', async () => {
  const { run, tunnels } = await secureSetup('anthropic');
  const { code, stderr } = await run({ NODE_EXTRA_CA_CERTS: undefined });
  expect([code, tunnels.length]).toEqual([1, 1]);
  expect(stderr).toMatch(/self.signed certificate.*NODE_EXTRA_CA_CERTS/);
});
