import { once } from 'node:events';
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { launchChromium } from '../apps/server/test/browser.ts';
import { longSession, mb, ms, newProject, type Suite, timeCommand, warmMedians } from './measure.ts';

async function typical(measure: () => Promise<number>): Promise<number> {
  const medianOf = await warmMedians(5, async () => ({ time: await measure() }));
  return medianOf('time');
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
    const exporting = await typical(() => timeCommand(project, ['export', '--format', 'html', '-o', 'run.html']));
    const file = project.path('run.html');
    const opening = await timeOpening(browser, pathToFileURL(file).href, '.detail');
    const figures = [ms(exporting), ms(opening), mb(statSync(file).size / 2 ** 20)];
    yield [`${steps} steps as HTML: \`tarn export\`, opening the file, size`, ...figures];

    const [url] = await once(project.start(['serve']).stdout, 'data');
    const session = `${url.trim()}#/session/${project.journal()[0].sessionId}`;
    const chat = await timeOpening(browser, session, '.step');
    const charts = await timeOpening(browser, `${session}/overview`, '.chart');
    yield [`${steps} steps from \`tarn serve\`: opening the chat, opening the charts`, ms(chat), ms(charts)];
    project.remove();
  }
  await browser.close();
};
