import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';

/** It opens a page in a third of the whole browser's time, since it draws no window around it. */
const PROGRAM = 'chromium-headless-shell';

/** The headless shell on PATH, or the Chromium that CHROMIUM names, kept off the network. */
export function launchChromium(): Promise<Browser> {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, PROGRAM));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error(`There is no ${PROGRAM} on PATH. Install it, or set CHROMIUM to a Chromium.`);
  // The benchmark is bundled, and Playwright works only from its own folder.
  const { chromium }: typeof import('playwright-core') = createRequire(import.meta.url)('playwright-core');
  const offline = ['--disable-quic', '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args: ['--disable-gpu', ...offline] });
}
