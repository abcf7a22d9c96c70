/** Requests are checked by hand, as a real server would, so their bodies are not typed. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Json = any;

export interface ScriptCall {
  name: string;
  input?: object;
  /** Sent as it is, in place of `input`. */
  arguments?: string;
  id?: string;
}

export interface Reply {
  text?: string;
  thinking?: string;
  calls?: ScriptCall[];
  /** The wire's own stop reason. `length` is translated for each. */
  stop?: string;
  usage?: { input: number; output: number; cacheRead?: number; cacheWrite?: number };

  /** Answer with this HTTP status and an error, or with exactly `body`. */
  status?: number;
  error?: { type?: string; code?: string; param?: string; message?: string; details?: object };
  body?: unknown;
  headers?: Record<string, string>;

  /**
   * What goes wrong just before the stream's closing events. `cut` resets the socket, `close` ends it cleanly,
   * `stall` goes silent, `pings` sends only keep-alives, and `error` sends an error event.
   * `hold` sends everything, and then never closes. `reset` drops the socket before any answer.
   */
  fault?: 'cut' | 'close' | 'stall' | 'pings' | 'error' | 'hold' | 'reset';
  /** The wait before the first byte. */
  delayMs?: number;
  /** Spread the events over this time. */
  overMs?: number;
  /** Write this many bytes at a time, whatever characters that splits. */
  bytesPerWrite?: number;
  /** Compress the stream, as some gateways do unasked. */
  gzip?: boolean;
  /** Send these events in place of the generated ones. */
  events?: Json[];
}

/** A list is played in order. A function gets the number of earlier accepted requests. */
export type Script = (Reply | string)[] | ((n: number, body: Json) => Reply | string | Promise<Reply | string>);

export const call = (name: string, input: object = {}): Reply => ({ calls: [{ name, input }] });
export const bash = (command: string, more: object = {}): Reply => call('bash', { command, ...more });
