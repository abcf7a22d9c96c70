// The web app is one file, which the build leaves beside the bundle. With entries in it, it needs no server.
import { readFileSync } from 'node:fs';
import type { Entry } from '@tarn/core';

export const appHtml = (): string => readFileSync(`${import.meta.dirname}/web.html`, 'utf8');

export function exportHtml(entries: Entry[]): string {
  // With no "<" in it, nothing in the data can end its element.
  const data = JSON.stringify(entries).replaceAll('<', '\\u003c');
  return appHtml()
    .replace("connect-src 'self'", "connect-src 'none'")
    .replace('<div id="app">', (app) => `<script id="entries" type="application/json">${data}</script>${app}`);
}
