// Playwright drives only its own build of Firefox. Puppeteer drives a stock one, over WebDriver BiDi.
import { execFileSync } from 'node:child_process';
import { scratchProject } from '@tarn/testkit/vitest';
import { launch } from 'puppeteer-core';
import { expect, onTestFinished } from 'vitest';
import { waitingForText } from './pages.ts';

/** With no names looked up and no proxy, it reaches only addresses that it is given as numbers. */
const OFFLINE = { 'network.dns.disabled': true, 'network.proxy.type': 0 };

/** Opens the address in a Firefox of its own. The test fails if the page throws. */
export async function visitInFirefox(url: string | URL) {
  const browser = await launch({
    browser: 'firefox',
    executablePath: execFileSync('/bin/sh', ['-c', 'command -v firefox-esr'], { encoding: 'utf8' }).trim(),
    env: { PATH: process.env.PATH, HOME: scratchProject().path('.') },
    extraPrefsFirefox: OFFLINE,
    defaultViewport: { width: 1400, height: 900 },
  });
  const faults: string[] = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  const page = await browser.newPage();
  page.on('pageerror', (error) => faults.push(String(error)));
  await page.goto(String(url));

  const textOf = (selector: string) =>
    page.$$eval(selector, (elements) => elements.map((element) => element.textContent).join('\n'));
  return {
    page,
    textOf,
    see: waitingForText(textOf),
    click: (name: string) =>
      page.locator(`::-p-xpath(//*[self::a or self::button][normalize-space()="${name}"])`).click(),
    async say(text: string) {
      await page.locator('textarea').click();
      await page.keyboard.type(text);
      await page.keyboard.press('Enter');
    },
  };
}
