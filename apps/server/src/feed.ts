// What the API sends besides the protocol's own events. The web app shares this file, so it must run in a browser.
import type { Activity, Entry, SessionSummary } from '@tarn/core/views';

/** What a client needs to start a view, or to catch up with one. */
export interface State {
  type: 'state';
  /** The session whose entries these are. One that only handed its task to attempts is shown by the chosen attempt's. */
  journal: string;
  entries: Entry[];
  activity: Activity;
}

export interface Listed extends SessionSummary {
  /** `idle`: this server holds the session, and its shell, between turns. */
  state: 'closed' | 'idle' | 'running' | 'asking';
}

export interface ServerInfo {
  cwd: string;
  warnings: string[];
}

export const SESSION_HEADER = 'Tarn-Session';
/** The web app need not draw a reply more often than this. */
export const APP_FRAME_MS = 50;
