import type { Endpoint } from '../config/endpoint-type.ts';
import type { Block } from '../protocol/index.ts';
import { NO_USAGE } from '../protocol/totals.ts';
import { brokenStream, ProviderError } from './errors.ts';
import { CLOSING_MS, Exchange } from './exchange.ts';
import type { Adapter, Draft, OnDelta } from './model.ts';

const CALL_PROGRESS_CHARS = 500;

export interface Listener {
  onDelta: OnDelta;
  signal: AbortSignal;
  /** If set, deltas come no more often than this. */
  frameMs?: number;
}

interface Outcome {
  /** It has a `stop` only if the reply is whole. */
  draft: Draft;
  failure?: ProviderError;
  /** The model behind a deployment's name, if the service says. */
  servedModel?: string;
}

/** Whatever an SDK or a decoder threw while reading a stream. Each puts an `error` event's payload in `error`. */
async function streamError(error: unknown): Promise<ProviderError> {
  if (error instanceof ProviderError) return error;
  const payload = (error as { error?: unknown }).error;
  if (!payload) return brokenStream(error);
  const { reportedError } = await import('./read-error.ts');
  return reportedError(payload);
}

/** Gives a function that says when a call begins, and now and then how much of a long one has been written. */
function callProgress(onDelta: OnDelta): (latest: Block | undefined) => void {
  let current: Block | undefined;
  let reported = 0;
  return (latest) => {
    if (latest?.type !== 'call' || !latest.name) return;
    if (latest !== current) {
      reported = 0;
      onDelta('call_start', latest.name);
    }
    current = latest;
    if (latest.arguments.length < reported + CALL_PROGRESS_CHARS) return;
    reported = latest.arguments.length;
    onDelta('call', latest.name, reported);
  };
}

/** Sends one request, and puts together as much of the reply as arrives. */
export async function readStream(
  adapter: Adapter,
  endpoint: Endpoint,
  body: Buffer[],
  { onDelta, signal, frameMs }: Listener,
): Promise<Outcome> {
  const draft: Draft = { blocks: [], usage: { ...NO_USAGE } };
  const exchange = new Exchange(body, frameMs);
  const abort = () => exchange.abort();
  const silence = `The model sent nothing for ${endpoint.timeoutMs / 1000} s (the "timeout" setting).`;
  const watchdog = setTimeout(() => exchange.abort(new ProviderError('transient', silence)), endpoint.timeoutMs);
  const reportProgress = callProgress(onDelta);
  /** Set if the stream itself says that the reply is no good. */
  let badEnding: ProviderError | undefined;
  let closing: NodeJS.Timeout | undefined;
  signal.addEventListener('abort', abort);
  try {
    signal.throwIfAborted();
    const decode = adapter.decoder(draft, (kind, text) => text && onDelta(kind, text));
    for await (const event of await adapter.send(endpoint, exchange)) {
      // The SDKs drop pings and comments, but pass this one on.
      if ((event as { type?: string }).type === 'keepalive') continue;
      watchdog.refresh();
      try {
        decode(event);
      } catch (error) {
        // The usage may still follow, and a bad reply is paid for too.
        badEnding ??= await streamError(error);
      }
      reportProgress(draft.blocks.at(-1));
      if (draft.stop || badEnding) closing ??= setTimeout(abort, CLOSING_MS);
    }
    // Some Chat servers never give a reason, and close a whole reply with this marker alone.
    if (endpoint.api === 'chat' && exchange.sawDone) draft.stop ??= 'end';
  } catch (error) {
    exchange.failure ??= await streamError(error);
  } finally {
    clearTimeout(watchdog);
    clearTimeout(closing);
    signal.removeEventListener('abort', abort);
  }
  if (badEnding) draft.stop = undefined;
  return { draft, failure: badEnding ?? exchange.failure, servedModel: exchange.servedModel };
}
