import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { hashKey } from '../../src/access/keys.ts';
import { folderWith, pegboard, serve } from '../support/cli.ts';
import { connectHttp, namesOf } from '../support/clients.ts';
import { codeBlocks } from '../support/docs.ts';
import { startUpstream } from '../support/upstream.ts';
import { apiOf, bearer, callTool } from './fixtures.ts';
import { json, startKeyServer } from './issuer.ts';

const STAFF = apiOf(['get_report', 'get_salary', 'set_salary']);

async function serveExample(page, index, env) {
  const cwd = folderWith({
    'pegboard.yaml': codeBlocks(page, 'yaml')[index],
    'staff.json': STAFF,
    'orders.json': STAFF,
  });
  return `${(await serve([], { cwd, env })).origin}/mcp`;
}

test('a key from the command opens the example of policies', async () => {
  const { stdout } = await pegboard(codeBlocks('docs/access.md', 'sh')[0].trim().split(' ').slice(1));
  const [key, rest] = stdout.split('\n\n');
  const [entry] = parse(rest).keys;
  expect(entry).toMatchObject({ id: 'support-bot', hash: hashKey(key), policies: ['support'] });
  expect(Math.round((Date.parse(entry.expires) - Date.now()) / 86_400_000)).toBe(90);

  const url = await serveExample('docs/access.md', 0, {
    STAFF_URL: (await startUpstream()).url,
    SUPPORT_BOT_HASH: entry.hash,
  });
  expect(await namesOf(await connectHttp('legacy', url, { headers: bearer(key) }))).toEqual(['get_report']);
  const answers = await Promise.all(
    Array.from({ length: 8 }, () => callTool(url, bearer(key), 'get_report')),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 200, 429, 429, 429]);
});

test.each(['soon', '0d', '2001-01-01', '2090-02-31', '30'])(
  '--expires %s is wrong usage, and makes no key',
  async (expires) => {
    expect(await pegboard(['key', '--expires', expires])).toMatchObject({ code: 2, stdout: '' });
  },
);

test('the example of JWTs demands its scopes', async () => {
  const { issuer, sign } = await startKeyServer();
  const url = await serveExample('docs/access.md', 1, {
    STAFF_URL: (await startUpstream()).url,
    ISSUER: issuer,
  });
  const statusOf = async (scope, tool) =>
    (await callTool(url, bearer(await sign({ aud: 'https://gateway.example.com/mcp', scope })), tool)).status;
  expect(
    await Promise.all([
      statusOf('', 'get_report'),
      statusOf('read', 'get_report'),
      statusOf('read', 'get_salary'),
      statusOf('read payroll', 'get_salary'),
    ]),
  ).toEqual([403, 200, 403, 200]);
});

test('the example of credentials sends what it says', async () => {
  const [api, tokens] = [
    await startUpstream(),
    await startUpstream((_, response) => json(response, { access_token: 'fetched' })),
  ];
  const url = await serveExample('docs/credentials.md', 0, {
    ORDERS_URL: api.url,
    TOKEN_URL: tokens.url,
    CLIENT_SECRET: 'secret',
  });
  await callTool(url, { 'x-request-id': '7', 'x-other': '8' }, 'get_report');
  expect(api.received[0].headers).toMatchObject({
    authorization: 'Bearer fetched',
    'x-team': 'support',
    'x-request-id': '7',
  });
  expect(api.received[0].headers).not.toHaveProperty('x-other');
});
