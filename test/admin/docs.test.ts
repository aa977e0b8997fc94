import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { folderWith } from '../support/cli.ts';
import { connectHttp, namesOf } from '../support/clients.ts';
import { codeBlocks, readPage } from '../support/docs.ts';
import { describeWith, findProgram } from '../support/optional.ts';
import { petStore, SECRET, startAdmin } from './support.ts';

const PAGE = 'docs/admin-api.md';

test('the page names every path', async () => {
  const { paths } = (await (await startAdmin()).ask('GET', '/admin/openapi.json')).body;
  for (const path of Object.keys(paths)) expect(readPage(PAGE)).toContain(`\`${path}\``);
});

describeWith('curl', findProgram('curl'), "the admin API's example", () => {
  test('ends with a key that opens the proxy', async () => {
    const { origin } = await startAdmin();
    const options = {
      cwd: folderWith({ 'pets.json': petStore() }),
      env: { PATH: process.env.PATH, PEGBOARD: origin, SECRET },
    };
    const { stdout } = await promisify(execFile)('sh', ['-ec', codeBlocks(PAGE, 'sh')[0]], options);
    const { key } = JSON.parse(stdout.slice(stdout.lastIndexOf('{')));
    const headers = { authorization: `Bearer ${key}` };
    expect(await namesOf(await connectHttp('modern', `${origin}/shop/mcp`, { headers }))).toEqual([
      'find_pet',
    ]);
  });
});
