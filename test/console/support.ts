import { createRequire } from 'node:module';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { SECRET } from '../admin/support.ts';
import { describeWith, findProgram } from '../support/optional.ts';

const executablePath = process.env.PEGBOARD_CHROMIUM ?? findProgram('chromium', 'chromium-browser');
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
const AXE = createRequire(import.meta.url)('axe-core').source;

// One test walks through many pages.
vi.setConfig({ testTimeout: 120_000 });

let browser;

export function describeInBrowser(title, suite) {
  describeWith('chromium', executablePath, title, () => {
    beforeAll(async () => void (browser = await chromium.launch({ executablePath, args: OFFLINE })));
    afterAll(() => browser?.close());
    suite();
  });
}

/** Opens the console by its sign-in link. The test fails on any script error or breach of the security policy. */
export async function openConsole(origin, { secret = SECRET, ...options } = {}) {
  const context = await browser.newContext({
    permissions: ['clipboard-read', 'clipboard-write'],
    ...options,
  });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${origin}/console/#secret=${secret}`);
  return page;
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const link = (page, name) => page.getByRole('link', { name, exact: true });
export const field = (page, label) => page.getByLabel(label, { exact: true });
export const row = (page, name) =>
  page.getByRole('listbox').getByRole('option', { name: new RegExp(`^${name} `) });
export const sees = (page, text) => page.getByText(text).first().waitFor();

export async function expectAccessible(page) {
  await page.evaluate(AXE);
  const { violations, passes } = await page.evaluate('axe.run()');
  expect(
    violations.map(({ id, nodes }) => [
      id,
      nodes.map(({ html, failureSummary }) => `${html} ${failureSummary}`),
    ]),
  ).toEqual([]);
  expect(passes.map(({ id }) => id)).toContain('color-contrast');
}
