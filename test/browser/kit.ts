import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { bench } from '../workbench/kit.ts';

const QUIET = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--no-first-run'];
const PATIENCE_MS = 20_000;

vi.setConfig({ testTimeout: 60_000 });
let browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium', args: QUIET });
}, 60_000);
afterAll(() => browser?.close());

/** A workbench and a tab. The test fails if the page throws, breaks its content policy, or asks another origin. */
export async function visit(script, options) {
  const served = await bench(script, options);
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  await page.route(
    (url) => url.origin !== served.origin,
    (route) => (faults.push(route.request().url()), route.abort()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  return {
    ...served,
    page,
    show: (fields = {}) => page.goto(`${served.workbench.url}&${new URLSearchParams(fields)}`),
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    follow: (name) => page.getByRole('link', { name }).click(),
    async send(text) {
      await page.getByLabel('Message').fill(text);
      await page.keyboard.press('Enter');
    },
  };
}

export const eventually = (probe) => expect.poll(probe, { timeout: PATIENCE_MS });
export const textOf = (locator) => eventually(() => locator.innerText());
