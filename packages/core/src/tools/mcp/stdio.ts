import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import { within } from '../../base/within.ts';
import { MESSAGE_LIMIT, TOO_LARGE } from './limits.ts';
import type { ServerProcess } from './process.ts';

/** The SDK's framing, over a process that Tarn has started itself. */
export function stdioTransport(server: ServerProcess, fail: (reason: string) => void): Transport {
  const { child } = server;
  const buffer = new ReadBuffer({ maxBufferSize: MESSAGE_LIMIT });
  const next = (): JSONRPCMessage | null => {
    for (;;) {
      try {
        return buffer.readMessage();
      } catch {
        // Servers often log to stdout. The buffer skips plain text, but throws on JSON that is no message.
      }
    }
  };
  const transport: Transport = {
    async start() {
      // An earlier handshake may have failed.
      child.stdout.removeAllListeners('data').on('data', (chunk) => {
        try {
          buffer.append(chunk);
        } catch {
          child.stdout.destroy();
          return fail(TOO_LARGE);
        }
        for (let message = next(); message; message = next()) transport.onmessage?.(message);
      });
      const drained = Promise.all(
        [child.stdout, child.stderr].map((pipe) => pipe.closed || new Promise((done) => pipe.on('close', done))),
      );
      // A daemon that the server left behind could hold the pipes open for ever.
      server.gone.then(() => within(200, drained)).then(() => fail(server.ending ?? 'it stopped'));
    },
    send: async (message) => void child.stdin.write(serializeMessage(message)),
    close: async () => transport.onclose?.(),
  };
  return transport;
}
