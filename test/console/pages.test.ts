import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { allow, apiOf, petStore, proxyOf, SECRET, shop, startAdmin } from '../admin/support.ts';
import { connectHttp, namesOf } from '../support/clients.ts';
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

const namesAt = async (url, options?) => namesOf(await connectHttp('modern', url, options));

async function openTool(origin, name, options?) {
  const page = await openConsole(origin, options);
  await link(page, 'shop').click();
  await row(page, name).click();
  return page;
}

test('the console is under 100 kB gzipped, and allows no inline script and no other origin', async () => {
  const folder = new URL('../../dist/console/', import.meta.url);
  const sizes = readdirSync(folder).map((name) => gzipSync(readFileSync(new URL(name, folder))).length);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(100_000);
  const { headers, url } = await fetch(`${(await startAdmin()).origin}/console`);
  expect(url).toMatch(/\/console\/$/);
  expect(headers.get('content-security-policy')).toMatch(
    /^default-src 'none'(?:; [a-z-]+ '(?:self|none|script)')+$/,
  );
});

describeInBrowser('the pages of the console', () => {
  test('a wrong secret is refused, from a link or typed, and the right one signs in', async () => {
    const secret = 'sésame ✓';
    const { origin } = await startAdmin(shop(), { env: { PEGBOARD_ADMIN_SECRET: secret } });
    const page = await openConsole(origin, { secret: 'wrong' });
    await sees(page, 'That is not the admin secret.');
    await expectAccessible(page);
    await field(page, 'Admin secret').fill(SECRET);
    await Promise.all([
      page.waitForResponse((response) => response.status() === 403),
      button(page, 'Sign in').click(),
    ]);
    await sees(page, 'That is not the admin secret.');
    await field(page, 'Admin secret').fill(secret);
    await button(page, 'Sign in').click();
    await link(page, 'shop').waitFor();
    await button(page, 'Sign out').click();
    await page.reload();
    await field(page, 'Admin secret').waitFor();
  });

  test("of two editors the second is stopped, and can redo their edits on the first's version", async () => {
    const { origin } = await startAdmin(shop());
    const [first, second] = [await openTool(origin, 'getPet'), await openTool(origin, 'getPet')];
    await field(first, 'Tool name').fill('find_pet');
    await field(second, 'Description').fill('Finds a pet.');
    await row(second, 'listPets').locator('.tick').click();
    await button(first, 'Save').click();
    await sees(first, /^Saved$/);
    await button(second, 'Save').click();
    await sees(second, 'Someone else has saved this proxy');
    expect(await namesAt(`${origin}/shop/mcp`)).toEqual(['find_pet']);

    await button(second, 'Redo my edits on their version').click();
    await row(second, 'find_pet').waitFor();
    await button(second, 'Save').click();
    await sees(second, /^Saved$/);
    const { tools } = await (await connectHttp('modern', `${origin}/shop/mcp`)).listTools();
    expect(tools).toMatchObject([{ name: 'listPets' }, { name: 'find_pet', description: 'Finds a pet.' }]);
  });

  test('a name collision shows at the field, and the last tick cannot be saved away', async () => {
    const { origin } = await startAdmin(shop(undefined, allow('getPet', 'getUser')));
    const page = await openTool(origin, 'getUser', { colorScheme: 'dark' });
    await field(page, 'Tool name').fill('getPet');
    await page
      .locator('.field', { has: field(page, 'Tool name') })
      .getByText('GET /pets/{petId} and GET /users/{username}')
      .waitFor();
    await expectAccessible(page);
    await page.getByRole('button', { name: /^Rename to getPet_/ }).click();
    await sees(page, '2 tools ticked, no errors');
    await Promise.all([page.waitForResponse(/preview$/), button(page, 'Untick these').click()]);
    await sees(page, 'Tick at least one tool.');
    expect(await button(page, 'Save').isDisabled()).toBe(true);
  });

  test('the errors of many tools are fixed with one click', async () => {
    const api = apiOf('pets');
    api.paths['/pets'].get.operationId = 'list pets';
    api.paths['/users/{username}'].put.operationId = 'update user';
    const { origin } = await startAdmin({ ...shop(), 'pets-oas.json': api });
    const page = await openTool(origin, 'getPet');
    for (const name of ['Tick these', 'Fix 3 errors', 'Save']) await button(page, name).click();
    await sees(page, /^Saved$/);
    expect(await namesAt(`${origin}/shop/mcp`)).toEqual(expect.arrayContaining(['list_pets', 'update_user']));
  });

  test('when the gateway goes away the page says so, keeps the edits, and carries on when it is back', async () => {
    const { origin, stop, cwd } = await startAdmin(shop());
    const page = await openTool(origin, 'getPet');
    await field(page, 'Tool name').waitFor();
    await stop();
    await field(page, 'Tool name').fill('find_pet');
    await sees(page, 'Trying again; your edits are kept.');
    expect(await button(page, 'Save').isDisabled()).toBe(true);
    await startAdmin({}, { cwd, args: ['--port', new URL(origin).port] });
    await button(page, 'Save').click();
    await sees(page, /^Saved$/);
    expect(await namesAt(`${origin}/shop/mcp`)).toEqual(['find_pet']);
  });

  test('HTML and script from a document or an upstream stay text', async () => {
    const html = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
    const upstream = await startUpstream((_, response) =>
      response.setHeader('content-type', 'text/html').end(`${html} replied`),
    );
    const api = apiOf('pets', upstream.url);
    Object.assign(api.paths['/pets'].get, { summary: `${html} summary`, tags: [html] });
    api.paths['/pets'].get.parameters[0].description = `${html} parameter`;
    const { origin } = await startAdmin({ ...shop(undefined, allow('listPets')), 'pets-oas.json': api });
    const page = await openTool(origin, 'listPets');
    await sees(page, '</script> summary');
    await link(page, 'Try').click();
    await sees(page, 'Choose a tool to try.');
    await row(page, 'listPets').click();
    await button(page, 'Call the tool').click();
    for (const place of ['summary', 'parameter', 'replied']) await sees(page, `${html} ${place}`);
    expect([await page.locator('main :is(img, script)').count(), await page.evaluate('window.ran')]).toEqual([
      0,
      undefined,
    ]);
  });

  test('a destructive tool is called only after a question, and shows under Activity', async () => {
    const upstream = await startUpstream();
    const { origin } = await startAdmin(shop(upstream.url, allow('deletePet')));
    const page = await openConsole(origin, { viewport: { width: 360, height: 700 } });
    await link(page, 'Activity').click();
    await sees(page, 'No calls yet.');
    await page.goto(`${origin}/console/#/proxies/shop/try?tool=deletePet`);
    await field(page, 'petId').fill('3');
    await button(page, 'Call the tool').click();
    await expectAccessible(page);
    await page.keyboard.press('Escape');
    await page.locator('dialog').waitFor({ state: 'detached' });
    await button(page, 'Call the tool').click();
    await button(page, 'Call it').click();
    await field(page, 'Result').waitFor();
    expect(upstream.received).toMatchObject([{ method: 'DELETE', url: '/pets/3' }]);
    await link(page, 'Activity').click();
    await page.getByRole('table', { name: 'Recent calls' }).getByText('shop / deletePet').waitFor();
    await expectAccessible(page);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  test('a proxy of a saved API asks for a key, which is made, shown once and revoked', async () => {
    const upstream = await startUpstream();
    const { origin } = await startAdmin({ 'pets-oas.json': apiOf('pets', upstream.url) });
    const page = await openConsole(origin);
    await link(page, 'New proxy').click();
    await field(page, 'Name').fill('shop');
    await field(page, 'Saved API').check();
    await field(page, 'API and version').selectOption('pets, version 2.1 (pets)');
    await field(page, 'Callers need an API key').check();
    await page.getByText('Send a credential upstream').click();
    await field(page, 'Header value').fill('Bearer upstream-token');
    await button(page, 'Choose tools').click();
    await field(page, 'Tag').selectOption('pets');
    await field(page, 'Method').selectOption('GET');
    await sees(page, '2 of 7 shown');
    for (const name of ['Tick these', 'Preview', 'Save']) await button(page, name).click();
    await sees(page, 'Choose a tool to try.');

    await link(page, 'Keys').click();
    await sees(page, 'There are no keys yet.');
    await field(page, 'Name').fill('bot');
    await field(page, 'Policy').selectOption('New policy: everything on shop');
    await button(page, 'Make a key').click();
    const key = await field(page, 'Key of bot').textContent();
    await sees(page, 'On shop: everything');
    await expectAccessible(page);
    const options = { headers: { authorization: `Bearer ${key}` } };
    await (await connectHttp('modern', `${origin}/shop/mcp`, options)).callTool({ name: 'listPets' });
    expect(upstream.received).toMatchObject([{ headers: { authorization: 'Bearer upstream-token' } }]);

    await page.reload();
    await button(page, 'Revoke bot').click();
    expect(await page.content()).not.toContain(key);
    await button(page, 'Revoke the key').click();
    await sees(page, 'There are no keys yet.');
    await expect(namesAt(`${origin}/shop/mcp`, options)).rejects.toThrow();
  });

  test('an uploaded document and its ticks outlast a step back, a new name and another page', async () => {
    const { origin, stored } = await startAdmin();
    const page = await openConsole(origin);
    await link(page, 'New proxy').click();
    await field(page, 'Name').fill('first');
    await field(page, 'Or upload a file').setInputFiles({
      name: 'pets.yaml',
      mimeType: 'text/yaml',
      buffer: Buffer.from(stringify(petStore())),
    });
    await button(page, 'Remove').waitFor();
    await button(page, 'Choose tools').click();
    await row(page, 'getPet').locator('.tick').click();
    await button(page, 'Back').click();
    await field(page, 'Name').fill('second');
    await link(page, 'Activity').click();
    await sees(page, 'No calls yet.');
    await link(page, 'New proxy').click();
    for (const name of ['Choose tools', 'Preview', 'Save']) await button(page, name).click();
    await sees(page, 'Choose a tool to try.');
    expect(Object.keys(stored()).sort()).toEqual(['second-api-oas.json', 'second-mcp.json']);
    expect(await namesAt(`${origin}/second/mcp`)).toEqual(['getPet']);
  });

  test('an API whose last proxy is deleted can be deleted too', async () => {
    const { origin, stored } = await startAdmin(shop());
    const page = await openTool(origin, 'getPet');
    for (const name of ['Delete', 'Delete the proxy', 'Delete pets', 'Delete the API'])
      await button(page, name).click();
    await expect.poll(stored).toEqual({});
  });

  test("a remote server's tools are ticked in the wizard and later", async () => {
    const remote = await startAdmin(shop(undefined, allow('getPet', 'listPets', 'addPet')));
    const { origin } = await startAdmin();
    const page = await openConsole(origin);
    await link(page, 'New proxy').click();
    await field(page, 'Name').fill('far');
    await field(page, 'Remote MCP server').check();
    await field(page, 'Server URL').fill(`${remote.origin}/nothing/mcp`);
    await button(page, 'Choose tools').click();
    await page.getByRole('alert').getByText('404').waitFor();
    await field(page, 'Server URL').fill(`${remote.origin}/shop/mcp`);
    await button(page, 'Choose tools').click();
    await row(page, 'getPet').locator('.tick').click();
    for (const name of ['Preview', 'Save']) await button(page, name).click();
    await link(page, 'Tools').click();
    expect(await namesAt(`${origin}/far/mcp`)).toEqual(['getPet']);
    await row(page, 'addPet').locator('.tick').click();
    await button(page, 'Save').click();
    await sees(page, /^Saved$/);
    expect(await namesAt(`${origin}/far/mcp`)).toEqual(['addPet', 'getPet']);
  });

  test('an edit of what pegboard.yaml defines gives the YAML to paste', async () => {
    const project = { sources: { pets: { openapi: 'doc.json' } }, proxies: { shop: { sources: ['pets'] } } };
    const { origin } = await startAdmin({ 'doc.json': petStore(), 'pegboard.yaml': stringify(project) });
    const page = await openTool(origin, 'get_stock');
    await sees(page, 'no operationId');
    await field(page, 'Tool name').fill('count');
    const yaml = await field(page, 'To paste into pegboard.yaml').textContent();
    expect(parse(yaml)).toEqual({
      sources: { pets: { primitives: [{ source: { method: 'GET', path: '/stock' }, name: 'count' }] } },
    });
    expect(await button(page, 'Save').count()).toBe(0);
    await link(page, 'Proxies').click();
    await page.getByText('Connect a client').click();
    await expectAccessible(page);
  });

  test('of 20,000 operations only those in view are drawn', async () => {
    const paths = Object.fromEntries(
      Array.from({ length: 20_000 }, (_, n) => [`/things/${n}`, { get: { operationId: `get${n}` } }]),
    );
    const { origin } = await startAdmin({
      'pets-oas.json': { ...apiOf('pets'), paths },
      'shop-mcp.json': proxyOf('shop', allow('get0')),
    });
    const page = await openTool(origin, 'get0');
    await page.keyboard.press('End');
    await row(page, 'get9999').waitFor();
    expect(await page.getByRole('listbox').getByRole('option').count()).toBeLessThan(50);
    await field(page, 'Search').fill('things 1234');
    await sees(page, '12 of 20,000 shown');
    await row(page, 'get1234').waitFor();
  });
});
