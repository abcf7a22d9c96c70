// What the API sends besides the protocol's own events. The web app shares this file, so it must run in a browser.
import type { Activity, Attempt, Entry, Event, Image, Result, SessionSummary } from '@tarn/core/views';

/** What the user has typed. The page that sent a command must also run it, since it may have questions. */
export interface Message {
  text: string;
  images?: Image[];
  isCommand?: boolean;
}

/** A message that the server keeps, since no turn has taken it. */
export interface Held extends Omit<Message, 'images'> {
  id: number;
  /** A command is `due` once a page may run it. What is `unsent` stays until the user sends or removes it. */
  state: 'waiting' | 'due' | 'unsent';
}

/** What a client needs to start a view, or to catch up with one. */
export interface State {
  type: 'state';
  entries: Entry[];
  activity: Activity;
  held: Held[];
  /** Who has the session open: this server, or another Tarn such as a terminal's. */
  holder: 'server' | 'other' | 'nobody';
  /** How long ago the reply so far began or last grew. */
  silentMs: number;
}

/** What a page starts from. With `journalBytes`, its socket can tell whether the journal must be read again. */
export interface Loaded extends State {
  journalBytes: number;
}

/** What the socket of a page sends, in lists. */
export type Update = Event | State;

/** A turn without a result was `killed`, unless another Tarn has its session and so may be at it `elsewhere`. */
export type Status = Result['status'] | 'running' | 'asking' | 'elsewhere' | 'killed';

export interface Listed extends SessionSummary {
  /** `idle`: this server holds the session, and its shell, between turns. */
  state: 'closed' | 'idle' | 'running' | 'asking';
  /** Of its latest turn, if it has one. */
  status?: Status;
  /** For one of several attempts: how it was judged. */
  attemptState?: Attempt['state'];
}

export interface ServerInfo {
  cwd: string;
  /** What a new session starts with. */
  mode: string;
  model: string;
  warnings: string[];
}

export const SESSION_HEADER = 'Tarn-Session';
export const BODY_MB = 10;
/** A socket with nothing to tell sends an empty list this often, so that a page can tell a dead one. */
export const HEARTBEAT_MS = 5000;
export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] satisfies Image['mediaType'][];
