import type { Settings } from '../../config/settings.ts';

/** What MCP servers need of the session that starts them. */
export interface Host {
  settings: Settings;
  root: string;
  notify(text: string): void;
  /** Has these replaced in all that reaches the model, the journal or the screen. */
  hideKeys(keys: string[]): void;
}
