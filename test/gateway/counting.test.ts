import { expect, test } from 'vitest';
import { hashKey } from '../../src/access/keys.ts';
import { folderWith, serve } from '../support/cli.ts';
import { connectHttp, textOf } from '../support/clients.ts';
import { fakeServer } from '../support/documents.ts';

/** A modern server whose one tool wants a second round before it answers. */
const TWO_ROUNDS = `
  require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = {
      'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } },
      'tools/list': { tools: [{ name: 'x', inputSchema: { type: 'object' } }] },
      'tools/call': params.requestState ? { content: [{ type: 'text', text: 'done' }] } : { resultType: 'input_required', requestState: '1' },
    }[method];
    if (result) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: { resultType: 'complete', ...result } }));
  });`;

async function withQuotaOfOne(source, settings = {}) {
  const policies = {
    one: { proxies: { default: { tools: { blocked: ['no'] } } }, quota: { max: 1, per: 3600 } },
  };
  const keys = [{ id: 'key', hash: hashKey('the-key'), policies: ['one'] }];
  const cwd = folderWith({
    'server.cjs': TWO_ROUNDS,
    'pegboard.yaml': { sources: { source }, auth: 'keys', keys, policies, ...settings },
  });
  return connectHttp('legacy', `${(await serve([], { cwd })).origin}/mcp`, {
    headers: { authorization: 'Bearer the-key' },
  });
}

test('a call that takes two rounds upstream counts once', async () => {
  const client = await withQuotaOfOne({ command: process.execPath, args: ['server.cjs'] });
  expect(textOf(await client.callTool({ name: 'x' }))).toBe('done');
  await expect(client.callTool({ name: 'x' })).rejects.toMatchObject({ code: 429 });
});

test('call_tool of a forbidden tool uses no quota, like a direct call', async () => {
  const client = await withQuotaOfOne(fakeServer('s', { tools: ['no', 'yes'] }), { search: true });
  const call = async (name) => textOf(await client.callTool({ name: 'call_tool', arguments: { name } }));
  expect([await call('no'), await call('yes')]).toEqual([
    expect.stringContaining('There is no tool'),
    '<s ran yes> {}',
  ]);
  await expect(call('yes')).rejects.toMatchObject({ code: 429 });
});
