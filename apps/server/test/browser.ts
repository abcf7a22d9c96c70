import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';

/** The Chromium on PATH, or the one that CHROMIUM names, kept off the network. */
export function launchChromium(): Promise<Browser> {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('There is no chromium on PATH. Install it, or set CHROMIUM to its path.');
  // The benchmark is bundled, and Playwright works only from its own folder.
  const { chromium }: typeof import('playwright-core') = createRequire(import.meta.url)('playwright-core');
  const offline = ['--disable-quic', '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args: ['--disable-gpu', ...offline] });
}
