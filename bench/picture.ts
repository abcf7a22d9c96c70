// Renders the README's pictures from real runs against the scripted model: npm run picture [-- chat|web]
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { ctrl, TerminalApp } from '@tarn/testkit';
import { launchChromium } from '../apps/server/test/browser.ts';
import { setScene } from './scene.ts';
import { svgOf } from './svg.ts';

const TASK = 'the last field is lost; fix it, and spell out sep';
const PALETTE = ['#1b1f27', '#f07178', '#a5d68a', '#e6c384', '#82aaff', '#c792ea', '#7fd4e0', '#d5dae3'];

async function drawChat(): Promise<void> {
  const { project, remove } = await setScene();
  const app = new TerminalApp(project, [TASK], { columns: 136, rows: 58 });
  await app.see(/now keeps.*Ask for.*sandboxed.*\$0\.01/s);
  writeFileSync('docs/chat.svg', svgOf(app, 'Tarn fixing a failing test', PALETTE));

  app.resize(136, 28);
  await app.type(ctrl('x'), 'l', 'jc');
  await app.see('Comment on');
  await app.send('Add a test with a tab as the separator.');
  await app.see('s send 1 comment');
  writeFileSync('docs/review.svg', svgOf(app, "Tarn's review screen", PALETTE));
  await app.kill();
  remove();
}

async function drawWebApp(): Promise<void> {
  const { project, remove } = await setScene();
  const [url] = await once(project.start(['serve']).stdout, 'data');
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, reducedMotion: 'reduce' });
  await page.goto(String(url).trim());
  await page.getByLabel('Message').fill(TASK);
  await page.keyboard.press('Enter');
  await page.locator('.item .done').waitFor();
  await page
    .locator('.step')
    .nth(2)
    .evaluate((step) => step.scrollIntoView());
  await page.locator('.step').nth(3).locator('.added').first().waitFor();
  await page.screenshot({ path: 'docs/web.png' });
  await browser.close();
  remove();
}

const [only] = process.argv.slice(2);
if (only !== 'web') await drawChat();
if (only !== 'chat') await drawWebApp();
