// The web app is one file, which the build leaves beside the bundle. With entries in it, it needs no server.
import { readFileSync } from 'node:fs';
import type { AgentOptions, Entry } from '@tarn/core';
import { hasSession } from '@tarn/core/sessions';

export const appHtml = (): string => readFileSync(`${import.meta.dirname}/web.html`, 'utf8');

/** With no "<" in it, nothing in the data can end its element. */
function dataElement([id, data]: [string, unknown]): string {
  return `<script id="${id}" type="application/json">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>`;
}

/** The page words a step from its calls, so of a summary that no model wrote it needs only the tags. */
function withoutDerivedWords(entry: Entry): Entry {
  return entry.type === 'summary' && !entry.refined ? { ...entry, task: '', details: '' } : entry;
}

/** A run that comes from a file has no checkpoints here, and so only the diffs in its entries. */
async function dataOf(entries: Entry[], options: AgentOptions): Promise<object> {
  const [header] = entries;
  const hasChanges = entries.some(({ type }) => type === 'checkpoint');
  if (!hasChanges || header?.type !== 'session' || !hasSession(options, header.sessionId)) return { entries };
  const { withChanges } = await import('./exported-changes.ts');
  return withChanges(entries, options, header.sessionId);
}

export async function exportHtml(entries: Entry[], options: AgentOptions): Promise<string> {
  const elements = Object.entries(await dataOf(entries.map(withoutDerivedWords), options)).map(dataElement);
  return appHtml()
    .replace("connect-src 'self'", "connect-src 'none'")
    .replace('<div id="app">', (app) => elements.join('') + app);
}
