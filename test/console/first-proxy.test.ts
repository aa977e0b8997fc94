import { expect, test } from 'vitest';
import { petStore, SECRET, startAdmin } from '../admin/support.ts';
import { connectHttp } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';
import {
  button,
  describeInBrowser,
  expectAccessible,
  field,
  link,
  openConsole,
  row,
  sees,
} from './support.ts';

const FIVE = ['listPets', 'addPet', 'getPet', 'getUser', 'updateUser'];

async function expectServed(page, origin, upstream) {
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  const { url } = JSON.parse(copied).mcpServers.shop;
  expect(url).toBe(`${origin}/shop/mcp`);
  const { tools } = await (await connectHttp('legacy', url)).listTools();
  expect(tools.map(({ name }) => name)).toEqual(FIVE);
  expect(Object.keys(tools[4].inputSchema.properties)).toEqual(['path_username', 'username', 'email']);
  expect(tools[4].annotations.openWorldHint).toBe(false);
  expect(upstream.received).toMatchObject([{ method: 'GET', url: '/pets/9007199254740993' }]);
}

describeInBrowser("the console, from a document to a client's snippet", () => {
  test('by mouse, with no fault that axe-core can find', async () => {
    const upstream = await startUpstream();
    const { origin, stored } = await startAdmin();
    const page = await openConsole(origin);
    await sees(page, 'There are no proxies yet.');
    expect(page.url()).not.toContain(SECRET);

    await link(page, 'Create a proxy').click();
    await field(page, 'Name').fill('shop');
    await field(page, 'Document').fill('{"openapi": ');
    await button(page, 'Choose tools').click();
    await sees(page, 'the JSON is broken');
    await expectAccessible(page);
    await field(page, 'Document').fill(JSON.stringify(petStore()));
    await field(page, 'Base URL').fill(upstream.url);
    await button(page, 'Choose tools').click();

    for (const name of FIVE) await row(page, name).locator('.tick').click();
    const argument = field(page, 'Name of username (path)');
    await page
      .locator('.argument', { has: argument })
      .getByText(/path parameter "username" and the body field "username"/)
      .waitFor();
    expect([await argument.getAttribute('aria-invalid'), await button(page, 'Preview').isDisabled()]).toEqual(
      ['true', true],
    );
    await expectAccessible(page);
    await button(page, 'Rename to path_username').click();
    await field(page, 'Open world').selectOption('No');
    await sees(page, '5 tools ticked, no errors');

    await button(page, 'Preview').click();
    await sees(page, '"path_username": "path"');
    await expectAccessible(page);
    expect(stored()).toEqual({});
    await button(page, 'Save').click();

    await sees(page, 'Choose a tool to try.');
    await row(page, 'getPet').click();
    await field(page, 'petId').fill('9007199254740993');
    await sees(page, `GET ${upstream.url}/pets/9007199254740993`);
    await button(page, 'Call the tool').click();
    await field(page, 'Result').waitFor();
    await expectAccessible(page);

    await link(page, 'Connect').click();
    await field(page, 'Cursor').check();
    await page.getByRole('button', { name: 'Copy' }).click();
    await sees(page, 'Copied');
    await expectServed(page, origin, upstream);
  });

  test('by keyboard alone', async () => {
    const upstream = await startUpstream();
    const { origin } = await startAdmin();
    const page = await openConsole(origin);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    async function tabTo(target, key = 'Tab') {
      await target.waitFor();
      for (
        let presses = 0;
        !(await target.evaluate((element) => element === document.activeElement));
        presses++
      ) {
        expect(presses).toBeLessThan(30);
        await press(key);
      }
    }
    async function enter(target, text, key?) {
      await tabTo(target, key);
      await (text === undefined ? press('Enter') : page.keyboard.insertText(text));
    }

    await enter(link(page, 'Create a proxy'));
    await enter(field(page, 'Name'), 'shop');
    await tabTo(field(page, 'Document'));
    await page.evaluate((text) => navigator.clipboard.writeText(text), JSON.stringify(petStore(), null, 2));
    await press('ControlOrMeta+V');
    await enter(field(page, 'Base URL'), upstream.url);
    await press('Enter');

    await tabTo(page.getByRole('listbox'));
    await press(
      'Home',
      'Space',
      'ArrowDown',
      'Space',
      'ArrowDown',
      'Space',
      'End',
      'ArrowUp',
      'Space',
      'ArrowDown',
      'Space',
      'Enter',
    );
    await enter(button(page, 'Rename to path_username'));
    await tabTo(field(page, 'Open world'));
    await press('End');
    await sees(page, '5 tools ticked, no errors');
    await enter(button(page, 'Preview'));
    await sees(page, '"path_username": "path"');
    await enter(button(page, 'Save'));

    await sees(page, 'Choose a tool to try.');
    await enter(field(page, 'Search'), 'one pet');
    await enter(page.getByRole('listbox'));
    await enter(field(page, 'petId'), '9007199254740993');
    await press('Enter');
    await field(page, 'Result').waitFor();

    await enter(link(page, 'Connect'), undefined, 'Shift+Tab');
    await tabTo(field(page, 'Claude Code'));
    await press('ArrowRight', 'ArrowRight');
    await enter(page.getByRole('button', { name: 'Copy' }));
    await sees(page, 'Copied');
    await expectServed(page, origin, upstream);
  });
});
