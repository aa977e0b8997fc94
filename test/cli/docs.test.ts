import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CODES } from '../../src/model/diagnostic.ts';
import { folderWith, pegboard } from '../support/cli.ts';
import { codeBlocks, readPage } from '../support/docs.ts';

const document = readPage('examples/openapi.yaml');
const root = new URL('../../', import.meta.url);
const pages = readdirSync(new URL('docs', root))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

test('the page of diagnostics has every code and no other', () => {
  const listed = [...readPage('docs/diagnostics.md').matchAll(/^\| `([\w-]+)`/gm)].map((match) => match[1]);
  expect(listed.toSorted()).toEqual(CODES.toSorted());
});

test('its example is what check prints', async () => {
  const cwd = folderWith({
    'openapi.yaml': document,
    'pegboard.yaml': 'sources:\n  orders: { openapi: openapi.yaml, strict: true }\n',
  });
  expect((await pegboard(['check'], { cwd })).stdout).toContain(codeBlocks('docs/diagnostics.md', 'text')[0]);
});

test('the override of the names page does what it says', async () => {
  const cwd = folderWith({
    'openapi.yaml': document,
    'pegboard.yaml': codeBlocks('docs/names.md', 'yaml')[0],
  });
  const { tools } = JSON.parse((await pegboard(['tools', '--json'], { cwd })).stdout);
  expect(tools).toMatchObject([
    {
      name: 'replace_order',
      annotations: { destructiveHint: false },
      inputSchema: { required: ['order_id'] },
    },
  ]);
});

test.each(codeBlocks('docs/cli.md', 'sh')[0].trim().split('\n'))('%s', async (line) => {
  const cwd = folderWith({ 'examples/openapi.yaml': document });
  const result = await pegboard(line.replaceAll("'", '').split(' ').slice(1), { cwd });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('/orders/') });
});

test('the README lists every page, and no link is dead', () => {
  expect(pages.filter((page) => !readPage('README.md').includes(`(${page})`))).toEqual([]);
  for (const page of ['README.md', 'CONTRIBUTING.md', ...pages]) {
    const targets = [...readPage(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map((match) => match[1]);
    expect(
      targets.filter((target) => !existsSync(new URL(target, new URL(page, root)))),
      page,
    ).toEqual([]);
  }
});
