import { bash, FAKE_KEY, issueCertificate } from '@tarn/testkit';
import { chat, scratchProject, setup, tunnelProxy, WIRES } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

async function secureSetup(provider) {
  const { tls, authority } = issueCertificate(scratchProject().cwd);
  const { server, project } = await setup(() => 'ok', { provider, tls });

  const { address, tunnels, credentials } = await tunnelProxy();
  const env = { HTTPS_PROXY: `http://me:pw@${address}`, NODE_EXTRA_CA_CERTS: authority };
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
  expect(stderr).toMatch(/unable to verify.*NODE_EXTRA_CA_CERTS/);
});

test.each([...WIRES.map((wire) => [wire, 'text']), ['deepseek', 'stream-json']])(
  'one connection to %s serves every step of a run that prints %s',
  async (provider, output) => {
    const { tls, authority } = issueCertificate(scratchProject().cwd);
    const step = { ...bash('sleep 0.05'), overMs: 60 };
    const { server, project } = await setup([step, step, 'ok'], { provider, tls });
    await project.run(['-p', 'hi', '--output', output], { env: { NODE_EXTRA_CA_CERTS: authority } });
    expect([server.requests.length, server.connections]).toEqual([3, 1]);
  },
);

test('the chat opens its connection while the user types, and the prompt goes through it', async () => {
  const { tls, authority } = issueCertificate(scratchProject().cwd);
  const { app, server } = await chat(['Connected.'], { tls, env: { NODE_EXTRA_CA_CERTS: authority } });
  expect(server.connections).toBe(0);
  await app.type('hi');
  await expect.poll(() => server.strays.length, { timeout: 10_000 }).toBe(1);
  expect(JSON.stringify(server.strays)).not.toContain(FAKE_KEY);
  await app.send(' there');
  await app.see('Connected.');
  expect(server.connections).toBe(1);
});
