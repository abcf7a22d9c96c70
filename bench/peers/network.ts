// The two ways in which the agents reach the scripted model: at once, or as they would a hosted one.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { issueCertificate, ModelServer, type ServerOptions } from '@tarn/testkit';

export const ROUND_TRIP_MS = 40;

export interface Service {
  server: ModelServer;
  url: string;
  /** The variables that make an agent trust the server's certificate. */
  trust?: Record<string, string>;
  close(): void;
}

async function startServer(tls?: ServerOptions['tls']): Promise<ModelServer> {
  const server = await new ModelServer([], { unchecked: true, tls }).listen();
  server.sideScript = () => 'Benchmark';
  return server;
}

export async function nearService(): Promise<Service> {
  const server = await startServer();
  return { server, url: server.url, close: () => server.close() };
}

function forwardLate(from: Socket, to: Socket): void {
  const later = (act: () => void) => setTimeout(act, ROUND_TRIP_MS / 2);
  from.on('data', (data) => later(() => to.write(data)));
  from.on('close', () => later(() => to.end()));
}

/** Speaks TLS, behind a relay that delays every byte. */
export async function distantService(): Promise<Service> {
  const folder = mkdtempSync(`${tmpdir()}/tarn-certificate-`);
  const { tls, authority } = issueCertificate(folder);
  const server = await startServer(tls);
  const relay = createServer({ noDelay: true }, async (agent) => {
    // Agents are ended with their connections open.
    agent.on('error', () => {});
    // TCP's own handshake takes a round trip.
    await sleep(ROUND_TRIP_MS);
    const model = connect({ host: '127.0.0.1', port: Number(new URL(server.url).port), noDelay: true });
    model.on('error', () => {});
    forwardLate(agent, model);
    forwardLate(model, agent);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return {
    server,
    url: `https://127.0.0.1:${(relay.address() as AddressInfo).port}`,
    trust: { NODE_EXTRA_CA_CERTS: authority, SSL_CERT_FILE: authority },
    close() {
      relay.close();
      server.close();
      rmSync(folder, { recursive: true });
    },
  };
}
