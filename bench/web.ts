import { once } from 'node:events';
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { launchChromium } from '../apps/server/test/browser.ts';
import { longSession, mb, median, ms, newProject, type Suite } from './measure.ts';

/** The median of five, after one that warms the caches. */
async function typical(measure: () => Promise<number>): Promise<number> {
  const runs: number[] = [];
  for (let n = 0; n < 6; n++) runs.push(await measure());
  return median(runs.slice(1));
}

/** By the page's clock, which starts at navigation: when a frame with this element has been painted. */
const painted = (page: Page, selector: string): Promise<number> =>
  page.evaluate(async (selector) => {
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector(selector));
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now();
  }, selector);

const timeOpening = (browser: Browser, url: string, selector: string) =>
  typical(async () => {
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    await page.goto(url, { waitUntil: 'commit' });
    const time = await painted(page, selector);
    await page.close();
    return time;
  });

export const web: Suite = async function* () {
  const browser = await launchChromium();
  for (const steps of [1000, 5000, 20_000]) {
    const project = newProject();
    await longSession(project, steps);
    const exporting = await typical(async () => {
      const started = performance.now();
      const { code, stderr } = await project.run(['export', '--format', 'html', '-o', 'run.html']);
      if (code !== 0) throw new Error(`Tarn exited with ${code}: ${stderr}`);
      return performance.now() - started;
    });
    const file = project.path('run.html');
    const opening = await timeOpening(browser, pathToFileURL(file).href, '.detail');
    const figures = [ms(exporting), ms(opening), mb(statSync(file).size / 2 ** 20)];
    yield [`${steps} steps as HTML: \`tarn export\`, opening the file, size`, figures.join(', ')];

    const [url] = await once(project.start(['serve']).stdout, 'data');
    const session = `${url.trim()}#/session/${project.journal()[0].sessionId}`;
    const chat = await timeOpening(browser, session, '.step');
    const charts = await timeOpening(browser, `${session}/overview`, '.chart');
    yield [`${steps} steps from \`tarn serve\`: opening the chat, opening the charts`, `${ms(chat)}, ${ms(charts)}`];
    project.remove();
  }
  await browser.close();
};
