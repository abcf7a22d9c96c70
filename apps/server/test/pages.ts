// What the tests of the web app do with a page in Chromium.
import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from './browser.ts';

export const PATIENCE_MS = 15_000;

/** What axe-core rates as serious or critical in the page as it now is. */
async function seriousFaultsIn(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const violations = await page.evaluate(
    async () => (await window.axe.run({ resultTypes: ['violations'] })).violations,
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

/** Makes `see`, which waits until the elements that a selector finds have a text. */
export function waitingForText(textOf: (selector: string) => Promise<string>) {
  return (text: string, selector = 'main') =>
    expect.poll(() => textOf(selector), { timeout: PATIENCE_MS }).toContain(text);
}

function actionsOn(page: Page) {
  const textOf = async (selector: string) => (await page.locator(selector).allInnerTexts()).join('\n');
  return {
    page,
    textOf,
    see: waitingForText(textOf),
    click: (name: string) =>
      page
        .getByRole('button', { name, exact: true })
        .or(page.getByRole('link', { name, exact: true }))
        .click(),
    async say(text: string) {
      await page.getByLabel('Message').fill(text);
      await page.keyboard.press('Enter');
    },
    seriousFaults: () => seriousFaultsIn(page),
  };
}

/** Starts one Chromium for a file of tests. A test fails if its page throws, or if the page's policy stops something. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  }, 60_000);
  afterAll(() => browser?.close());

  return async function visit(url: string | URL, options?: BrowserContextOptions) {
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
    const faults: string[] = [];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(String(url));
    return actionsOn(page);
  };
}
