import { finished, type Readable } from 'node:stream';

/**
 * Gives what has arrived of `body` at most once in `frameMs`, since parsing and passing on each token by itself costs
 * far more. The end of the body waits for no frame, so neither a reply's last words nor its calls are held up.
 */
export async function* inFrames(body: Readable, frameMs: number): AsyncGenerator<Buffer> {
  const arrived: Buffer[] = [];
  let ending: { error?: Error | null } | undefined;
  let frame: NodeJS.Timeout | undefined;
  let wake = () => {};

  function endFrame(): void {
    frame = undefined;
    if (arrived.length) wake();
  }
  body.on('data', (chunk: Buffer) => {
    arrived.push(chunk);
    if (!frame) wake();
  });
  finished(body, (error) => {
    ending = { error };
    wake();
  });

  try {
    while (!ending || arrived.length) {
      const isDue = ending || (!frame && arrived.length);
      if (!isDue) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        continue;
      }
      if (!ending) frame = setTimeout(endFrame, frameMs);
      yield Buffer.concat(arrived.splice(0));
    }
    if (ending.error) throw ending.error;
  } finally {
    clearTimeout(frame);
  }
}
